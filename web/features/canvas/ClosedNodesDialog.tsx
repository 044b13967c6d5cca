/** Lists recently closed nodes, to reopen or delete them. */
import "./canvas.css";
import { useQuery } from "@tanstack/react-query";
import { Dialog } from "radix-ui";
import { api, bodyOf, byId, type ClosedNode, useAction } from "../../core/api";
import { shortenPath } from "../../core/format";
import { goToNode } from "../../core/store";
import { closeDialog, DeleteButton, dismissTopic, Problem, useAge, useFocusReturn } from "../../core/ui";
import { AgentIcon } from "../agents/AgentIcon";
import { useHome } from "../machines/machines";
import { projectLabel, useProjectStore } from "../projects/projects";
import { nodeIcon } from "./registries";

async function reopen({ id }: ClosedNode): Promise<void> {
  await api.POST("/api/canvas/closed/{id}/reopen", byId(id));
  dismissTopic("canvas"); // It may still offer to reopen this node.
  // First, or the dialog would keep the keyboard.
  closeDialog();
  goToNode(id);
}

/** It opens once the list is here, so that the keyboard starts on the newest. */
export function ClosedNodesDialog() {
  const {
    data: closed,
    error,
    refetch,
  } = useQuery({
    queryKey: ["closed-nodes"],
    queryFn: async () => (await bodyOf(api.GET("/api/canvas/closed"))).closed,
  });
  const { run, isPending, problem } = useAction();
  const focusReturn = useFocusReturn();

  async function deleteForGood({ id }: ClosedNode) {
    await api.DELETE("/api/canvas/closed/{id}", byId(id));
    await refetch();
  }

  return (
    <Dialog.Root open={Boolean(closed || error)} onOpenChange={closeDialog}>
      <Dialog.Overlay className="overlay" />
      <Dialog.Content className="dialog popup" {...focusReturn}>
        <Dialog.Title>Recently closed</Dialog.Title>
        <Dialog.Description className="muted">
          {closed?.length === 0 ? "Nothing has been closed." : "A reopened item returns to where it was."}
        </Dialog.Description>
        {closed && closed.length > 0 && (
          <ul className="node-list">
            {closed.map((node) => (
              <li key={node.id}>
                <ClosedNodeSummary node={node} />
                <button
                  type="button"
                  className="button"
                  aria-label={`Reopen ${node.title}`}
                  aria-disabled={isPending}
                  onClick={() => run(() => reopen(node))}
                >
                  Reopen
                </button>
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
      </Dialog.Content>
    </Dialog.Root>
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
