/** The canvas's state: the server's nodes, this tab's drags in progress, and its selection. */
import type { Rect } from "@xyflow/react";
import { create } from "zustand";
import { activate, type CanvasNode, idsOf, selectNodes, toggled, useFocus } from "#core";
import { currentProject } from "../projects/projects";
import { useSessionStore } from "../sessions/sessions";

export const useNodeStore = create<{ nodesById: Record<string, CanvasNode> }>(() => ({ nodesById: {} }));

export const findNode = (id: string): CanvasNode | undefined => useNodeStore.getState().nodesById[id];
export const useNode = (id: string) => useNodeStore(({ nodesById }) => nodesById[id]);

export function putNode(node: CanvasNode): void {
  useNodeStore.setState(({ nodesById }) => ({ nodesById: { ...nodesById, [node.id]: node } }));
}

export type PendingBoxes = Record<string, Partial<Rect>>;

interface CanvasState {
  /** Positions and sizes that are being dragged, or that the server hasn't confirmed yet. */
  pendingBoxes: PendingBoxes;
  guides: { x?: number; y?: number };
  maximised: string | null;
}

export const useCanvas = create<CanvasState>(() => ({ pendingBoxes: {}, guides: {}, maximised: null }));

export const useIsMaximised = (id: string) => useCanvas(({ maximised }) => maximised === id);

/** Returns the current project's nodes, with pending moves applied. */
export function projectNodes(): CanvasNode[] {
  const { nodesById } = useNodeStore.getState();
  const { sessions } = useSessionStore.getState();
  const { pendingBoxes } = useCanvas.getState();
  const project = currentProject().id;
  return Object.values(nodesById)
    .filter((node) => node.project === project && (node.kind !== "session" || node.id in sessions))
    .map((node) => (node.id in pendingBoxes ? { ...node, ...pendingBoxes[node.id] } : node));
}

export function activeNode(): CanvasNode | undefined {
  return projectNodes().find(({ id }) => id === useFocus.getState().active);
}

/** Returns what a command acts on: the selection, or else the active node. */
export function targetNodes(): CanvasNode[] {
  const { selected, active } = useFocus.getState();
  return projectNodes().filter(({ id }) => (selected.length > 0 ? selected.includes(id) : id === active));
}

export function frameOf(id: string | null): HTMLElement | null {
  return document.querySelector(`[data-node-id="${CSS.escape(id ?? "")}"]`);
}

/** Focuses a node's frame, and not its content. */
export function focusFrame(id: string | null): void {
  frameOf(id)?.focus({ preventScroll: true });
}

export function toggleSelected(id: string): void {
  selectNodes(toggled(useFocus.getState().selected, id));
}

/** Handles a Shift+click. The node that was clicked before it is selected too. */
export function extendSelection(id: string): void {
  const { selected, active } = useFocus.getState();
  if (selected.length === 0 && active && active !== id && frameOf(active)?.matches(":focus-within"))
    selectNodes([active]);
  toggleSelected(id);
  activate(id);
  focusFrame(id);
}

/** Deselects nodes that were closed, or are in another project. */
export function deselectMissingNodes(): void {
  const shown = idsOf(projectNodes());
  const { selected, active, toReveal } = useFocus.getState();
  const { maximised } = useCanvas.getState();
  if (selected.some((id) => !shown.includes(id))) selectNodes(selected.filter((id) => shown.includes(id)));
  if (toReveal && toReveal.id in useNodeStore.getState().nodesById) return;
  if (maximised && !shown.includes(maximised)) useCanvas.setState({ maximised: null });
  if (active && active !== toReveal?.id && !shown.includes(active)) useFocus.setState({ active: null, toFocus: null });
}
