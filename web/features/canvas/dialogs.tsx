/** The canvas's dialogs: confirming a close, reopening closed nodes, and moving nodes to another project. */
import "./canvas.css";
import { useQuery } from "@tanstack/react-query";
import { AlertDialog, Dialog } from "radix-ui";
import { flushSync } from "react-dom";
import {
  api,
  bodyOf,
  byId,
  type CanvasNode,
  type ClosedNode,
  goToNode,
  type Project,
  refetch,
  shortenPath,
  useAction,
} from "#core";
import {
  AlertFrame,
  Button,
  closeDialog,
  DeleteButton,
  dismissTopic,
  Modal,
  notifyBriefly,
  Problem,
  startNode,
  useAge,
} from "#core/ui";
import { AgentIcon } from "../agents/AgentIcon";
import { useHome } from "../machines";
import { ProjectPicker } from "../projects/dialogs";
import { machineOf, projectLabel, useProjectStore } from "../projects/projects";
import { closeWithoutAsking } from "./closing";
import { enqueueEdit } from "./edits";
import { nodeIcon, nodeTitle } from "./registries";
import { findNode } from "./store";

export function CloseDialog({ nodes, reasons }: { nodes: CanvasNode[]; reasons: (string | null)[] }) {
  const only = nodes.length === 1 ? nodes[0] : undefined;
  const hasSessions = nodes.some(({ kind }) => kind === "session");
  return (
    <AlertFrame>
      <AlertDialog.Title>Close {only ? `“${nodeTitle(only)}”` : `${nodes.length} items`}?</AlertDialog.Title>
      <AlertDialog.Description>
        {only
          ? `${reasons[0] ?? ""} Closing ends everything that runs in it.`
          : `${hasSessions ? "Closing ends everything that runs in them. " : ""}They can be reopened.`}
      </AlertDialog.Description>
      {!only && (
        // biome-ignore lint/a11y/noNoninteractiveTabindex: it can scroll
        <ul className="node-list boxed-list" tabIndex={0} aria-label="Items to close">
          {nodes.map((node, index) => (
            <li key={node.id} className="row">
              <span className="truncate">{nodeTitle(node)}</span>
              <span className="busy truncate">{reasons[index]}</span>
            </li>
          ))}
        </ul>
      )}
      <footer>
        <AlertDialog.Cancel className="button">{only ? "Keep it" : "Keep them"}</AlertDialog.Cancel>
        <AlertDialog.Action className="button destructive" onClick={() => closeWithoutAsking(nodes)}>
          {only ? "Close session" : "Close all"}
        </AlertDialog.Action>
      </footer>
    </AlertFrame>
  );
}

function reopen({ id }: ClosedNode): Promise<void> {
  return startNode(async () => {
    await api.POST("/api/canvas/closed/{id}/reopen", byId(id));
    dismissTopic("canvas"); // It may still offer to reopen this node.
    // Closed first, or the dialog would keep the focus.
    flushSync(closeDialog);
    return id;
  });
}

/** Opens only once the list has loaded, so that the focus starts on the newest. */
export function ClosedNodesDialog() {
  const { data: closed, error } = useQuery({
    queryKey: ["closed-nodes"],
    queryFn: async () => (await bodyOf(api.GET("/api/canvas/closed"))).closed,
  });
  const { run, isPending, problem } = useAction();

  async function deleteForGood({ id }: ClosedNode) {
    await api.DELETE("/api/canvas/closed/{id}", byId(id));
    await refetch("closed-nodes");
  }

  return (
    <Modal
      title="Recently closed"
      description={closed?.length === 0 ? "Nothing has been closed." : "A reopened item returns to where it was."}
      open={Boolean(closed || error)}
    >
      {closed && closed.length > 0 && (
        <ul className="node-list boxed-list">
          {closed.map((node) => (
            <li key={node.id} className="row">
              <ClosedNodeSummary node={node} />
              <Button
                aria-label={`Reopen ${node.title}`}
                aria-disabled={isPending}
                onClick={() => run(() => reopen(node))}
              >
                Reopen
              </Button>
              <DeleteButton
                kind={node.kind}
                name={node.title}
                warning="It can't be reopened after this, and its uploaded files are deleted."
                onDelete={() => deleteForGood(node)}
              />
            </li>
          ))}
        </ul>
      )}
      <Problem text={problem ?? error?.message} />
      <footer>
        <Dialog.Close className="button">{isPending ? "Reopening…" : "Done"}</Dialog.Close>
      </footer>
    </Modal>
  );
}

function ClosedNodeSummary({ node }: { node: ClosedNode }) {
  const project = useProjectStore(({ projects }) => projects.find(({ id }) => id === node.project));
  const home = useHome(project?.machine);
  const age = useAge(node.closed_at);
  const Icon = nodeIcon(node.kind);
  const start = node.agent && (node.can_resume ? "resumes" : "starts a new conversation");
  const facts = [
    age === "now" ? "Just now" : `${age} ago`,
    start,
    project && projectLabel(project),
    node.cwd && shortenPath(node.cwd, home),
  ];
  return (
    <>
      {node.agent ? <AgentIcon id={node.agent} machine={project?.machine} /> : <Icon size={15} className="muted" />}
      <span className="about">
        <span className="truncate">{node.title}</span>
        <span className="hint truncate">{facts.filter(Boolean).join(" · ")}</span>
      </span>
    </>
  );
}

export function MoveToProjectDialog({ ids }: { ids: string[] }) {
  const first = findNode(ids[0] ?? "");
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
