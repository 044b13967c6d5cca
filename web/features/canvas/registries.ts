/** What other features can add to the canvas, and the icon and title of each kind of node. */
import { Group, Square } from "lucide-react";
import { type CanvasNode, nodeKinds, Registry, type Session, Slot } from "#core";
import { findSession } from "../sessions/sessions";

/** Overlays inside React Flow, such as edges. */
export const canvasLayers = new Slot();
export const emptyCanvasItems = new Slot();
export const toolbarButtons = new Slot();
/** Items beside the folder on a session's card. The card is a button, so they can't be. */
export const cardItems = new Slot<{ session: Session }>();
/** Buttons in the header of a session's node. */
export const sessionButtons = new Slot<{ session: Session }>();
/** Handles on the edge of a session's node. They need `data-handle`, or a click would focus the terminal. */
export const sessionHandles = new Slot<{ id: string }>();
/** Buttons in the bar that appears for a selection. */
export const selectionActions = new Registry<{
  label: string;
  isOffered(ids: string[]): boolean;
  run(ids: string[]): void;
}>();

/** Finds a kind even if its module is disabled, since its nodes are still on the canvas. */
export const findNodeKind = (kind: string) => nodeKinds.listAll().find((each) => each.kind === kind);

export const nodeIcon = (kind: string) => findNodeKind(kind)?.icon ?? (kind === "group" ? Group : Square);
export const kindName = (kind: string) => kind.charAt(0).toUpperCase() + kind.slice(1);

/** Returns a node's title. A note without one uses its first line. */
export function nodeTitle({ id, kind, title, text }: CanvasNode): string {
  const firstLine = /[^\s#].{0,79}/.exec(text)?.[0];
  const ofSession = findSession(id)?.title;
  return ofSession || title || firstLine || kindName(kind);
}
