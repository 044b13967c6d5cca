/** Focuses and selects nodes. */

import { idsOf } from "../../core/collections";
import { activate, selectNodes, useFocus } from "../../core/store";
import { projectNodes, useCanvas, useNodeStore } from "./store";

export function frameOf(id: string | null): HTMLElement | null {
  return document.querySelector(`[data-node-id="${CSS.escape(id ?? "")}"]`);
}

/** Gives the keyboard to a node as a whole, and not to what it holds. */
export function focusFrame(id: string | null): void {
  frameOf(id)?.focus({ preventScroll: true });
}

export function toggleSelected(id: string): void {
  const { selected } = useFocus.getState();
  selectNodes(selected.includes(id) ? selected.filter((each) => each !== id) : [...selected, id]);
}

/** A click on one node and a Shift+click on the next select both. */
export function extendSelection(id: string): void {
  const { selected, active } = useFocus.getState();
  if (selected.length === 0 && active && active !== id && frameOf(active)?.matches(":focus-within"))
    selectNodes([active]);
  toggleSelected(id);
  activate(id);
  focusFrame(id);
}

/** Lets go of nodes that were closed, or are in another project. */
export function deselectMissingNodes(): void {
  const shown = idsOf(projectNodes());
  const { selected, active, toReveal } = useFocus.getState();
  const { maximised } = useCanvas.getState();
  if (selected.some((id) => !shown.includes(id))) selectNodes(selected.filter((id) => shown.includes(id)));
  if (toReveal && toReveal.id in useNodeStore.getState().nodesById) return;
  if (maximised && !shown.includes(maximised)) useCanvas.setState({ maximised: null });
  if (active && active !== toReveal?.id && !shown.includes(active)) useFocus.setState({ active: null, toFocus: null });
}
