import "./dialogs.css";
import { Command } from "cmdk";
import { Folder } from "lucide-react";
import { Dialog } from "radix-ui";
import { api } from "../api/client";
import type { Project } from "../api/types";
import { inOrder } from "../canvas/edits";
import { titleOf } from "../canvas/titles";
import { catalogOf } from "../launch/catalog";
import { machineOf, placeName } from "../machines/machines";
import { goToSession } from "../sessions/focus";
import { shortenPath } from "../sessions/format";
import { useWorkspace } from "../sessions/store";
import { useFocusReturn } from "../sessions/useFocusReturn";
import { notifyBriefly } from "../ui/notices";
import { closeOnDemand } from "../ui/OnDemand";
import { currentProject, showProject } from "./current";
import { addProject } from "./dialogs";

export function SwitchPicker() {
  return (
    <Picker
      title="Switch project"
      isOffered={({ id }) => id !== currentProject().id}
      onPick={({ id }) => showProject(id)}
    />
  );
}

export function MovePicker({ ids }: { ids: string[] }) {
  const first = useWorkspace.getState().placements[ids[0] ?? ""];
  if (!first) return null;
  const what = ids.length > 1 ? `${ids.length} nodes` : `“${titleOf(first)}”`;
  const move = ({ id, name }: Project) =>
    inOrder(async () => {
      await api.POST("/api/canvas/transfer", { body: { ids, project: id } });
      const action = { label: "Go there", run: () => goToSession(first.id) };
      notifyBriefly({ kind: "info", text: `Moved ${what} to ${name}.`, action });
    });
  const isOffered = ({ id, machine }: Project) => id !== first.project && machine === machineOf(first);
  return <Picker title={`Move ${what} to a project`} isOffered={isOffered} onPick={move} />;
}

interface Props {
  title: string;
  isOffered(project: Project): boolean;
  onPick(project: Project): void;
}

function Picker({ title, isOffered, onPick }: Props) {
  const projects = useWorkspace((workspace) => workspace.projects).filter(isOffered);
  const contains = (_: string, typed: string, words: string[] = []) =>
    Number(words.join(" ").toLowerCase().includes(typed.trim().toLowerCase()));

  function pick(project: Project) {
    closeOnDemand();
    onPick(project);
  }

  return (
    <Dialog.Root open onOpenChange={closeOnDemand}>
      <Dialog.Overlay className="overlay" />
      <Dialog.Content className="dialog popup" aria-describedby={undefined} {...useFocusReturn()}>
        <Dialog.Title>{title}</Dialog.Title>
        {projects.length === 0 ? (
          <p className="muted">There is no other project yet.</p>
        ) : (
          <Command className="project-picker" label="Project" filter={contains} loop>
            <div className="field">
              <Command.Input placeholder="Name or folder" />
            </div>
            <Command.List label="Projects">
              {projects.map((project) => {
                const folder = shortenPath(project.folder, catalogOf(project.machine).home);
                return (
                  <Command.Item
                    key={project.id}
                    value={project.id}
                    keywords={[placeName(project), folder]}
                    onSelect={() => pick(project)}
                  >
                    <Folder size={15} className="muted" />
                    <span className="truncate">{placeName(project)}</span>
                    <span className="folder truncate">{folder}</span>
                  </Command.Item>
                );
              })}
            </Command.List>
            <Command.Empty className="muted">No project matches.</Command.Empty>
          </Command>
        )}
        <footer>
          <Dialog.Close className="button">Cancel</Dialog.Close>
          <button type="button" className="button" onClick={() => addProject()}>
            Add project
          </button>
        </footer>
      </Dialog.Content>
    </Dialog.Root>
  );
}
