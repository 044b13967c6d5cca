/** Asks which project to move nodes to. */

import { api, type Project } from "../../core/api";
import { goToNode } from "../../core/store";
import { notifyBriefly } from "../../core/ui";
import { ProjectPicker } from "../projects/ProjectPicker";
import { machineOf } from "../projects/projects";
import { enqueueEdit } from "./edits";
import { nodeTitle } from "./registries";
import { useNodeStore } from "./store";

export function MoveToProjectDialog({ ids }: { ids: string[] }) {
  const first = useNodeStore.getState().nodesById[ids[0] ?? ""];
  if (!first) return null;
  const what = ids.length > 1 ? `${ids.length} items` : `“${nodeTitle(first)}”`;
  const move = ({ id, name }: Project) =>
    enqueueEdit(async () => {
      await api.POST("/api/canvas/transfer", { body: { ids, project: id } });
      const action = { label: "Go there", run: () => goToNode(first.id) };
      notifyBriefly({ kind: "info", text: `Moved ${what} to ${name}.`, action });
    });
  const isOffered = ({ id, machine }: Project) => id !== first.project && machine === machineOf(first);
  return <ProjectPicker title={`Move ${what} to a project`} isOffered={isOffered} onPick={move} />;
}
