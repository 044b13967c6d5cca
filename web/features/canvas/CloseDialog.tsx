/** Asks before closing a busy session or several nodes. */
import "./canvas.css";
import { AlertDialog } from "radix-ui";
import type { CanvasNode } from "../../core/api";
import { closeDialog, useFocusReturn } from "../../core/ui";
import { closeWithoutAsking } from "./closing";
import { nodeTitle } from "./registries";

interface Props {
  nodes: CanvasNode[];
  /** For each node, why it is busy. */
  reasons: (string | null)[];
}

export function CloseDialog({ nodes, reasons }: Props) {
  const only = nodes.length === 1 ? nodes[0] : undefined;
  const hasSessions = nodes.some(({ kind }) => kind === "session");
  return (
    <AlertDialog.Root open onOpenChange={closeDialog}>
      <AlertDialog.Overlay className="overlay" />
      <AlertDialog.Content className="dialog popup" {...useFocusReturn()}>
        <AlertDialog.Title>Close {only ? `“${nodeTitle(only)}”` : `${nodes.length} items`}?</AlertDialog.Title>
        <AlertDialog.Description>
          {only
            ? `${reasons[0] ?? ""} Closing ends everything that runs in it.`
            : `${hasSessions ? "Closing ends everything that runs in them. " : ""}They can be reopened.`}
        </AlertDialog.Description>
        {!only && (
          // biome-ignore lint/a11y/noNoninteractiveTabindex: it can scroll
          <ul className="node-list" tabIndex={0} aria-label="Items to close">
            {nodes.map((node, index) => (
              <li key={node.id}>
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
      </AlertDialog.Content>
    </AlertDialog.Root>
  );
}
