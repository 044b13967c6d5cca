/** The canvas's state: the server's nodes, and what only this tab knows, such as a drag in progress. */

import type { Rect } from "@xyflow/react";
import { create } from "zustand";
import type { CanvasNode } from "../../core/api";
import { useFocus } from "../../core/store";
import { currentProject } from "../projects/projects";
import { useSessionStore } from "../sessions/sessions";

export const useNodeStore = create<{ nodesById: Record<string, CanvasNode> }>(() => ({ nodesById: {} }));

export function putNode(node: CanvasNode): void {
  useNodeStore.setState(({ nodesById }) => ({ nodesById: { ...nodesById, [node.id]: node } }));
}

export type PendingBoxes = Record<string, Partial<Rect>>;

/** What only this tab knows of the canvas. */
interface CanvasState {
  /** Places and sizes that are in the user's hand, or on their way to the server. */
  pendingBoxes: PendingBoxes;
  /** The neighbours' edges that a drag has snapped to. */
  guides: { x?: number; y?: number };
  maximised: string | null;
}

export const useCanvas = create<CanvasState>(() => ({ pendingBoxes: {}, guides: {}, maximised: null }));

/** The present project's nodes, where this tab shows them. */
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

/** What a command acts on: the selection, or else the node that the tab is on. */
export function targetNodes(): CanvasNode[] {
  const { selected, active } = useFocus.getState();
  return projectNodes().filter(({ id }) => (selected.length > 0 ? selected.includes(id) : id === active));
}
