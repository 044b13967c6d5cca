/** A diff that fills the window, for phones. */

import { ChevronLeft } from "lucide-react";
import { Dialog } from "radix-ui";
import { useEffect } from "react";
import type { CanvasNode } from "../../core/api";
import { closeDialog, IconButton, useFocusReturn } from "../../core/ui";
import { useNodeStore } from "../canvas/store";
import { DiffView } from "./DiffView";

/** A diff that fills the window, where there is no canvas. */
export function DiffScreen({ opened }: { opened: CanvasNode }) {
  const node = useNodeStore(({ nodesById }) => nodesById[opened.id]) ?? opened;
  // An entry in the history, so that the phone's own way back closes this and nothing under it.
  useEffect(() => {
    if (!history.state?.diff) history.pushState({ ...history.state, diff: true }, "");
    window.addEventListener("popstate", closeDialog);
    return () => window.removeEventListener("popstate", closeDialog);
  }, []);
  const goBack = () => history.back();
  return (
    <Dialog.Root open onOpenChange={goBack}>
      <Dialog.Content
        className="diff-screen"
        aria-describedby={undefined}
        // In a comment, Escape is the comment's.
        onEscapeKeyDown={(event) => event.target instanceof HTMLTextAreaElement && event.preventDefault()}
        onInteractOutside={(event) => event.preventDefault()}
        {...useFocusReturn()}
      >
        <header>
          <IconButton icon={ChevronLeft} label="Back" onClick={goBack} />
          <Dialog.Title className="truncate">{node.title}</Dialog.Title>
        </header>
        <DiffView node={node} />
      </Dialog.Content>
    </Dialog.Root>
  );
}
