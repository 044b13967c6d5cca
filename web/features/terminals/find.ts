/** Tracks which terminal has the find bar, and its text. Both outlast a terminal that goes out of view. */
import { create } from "zustand";
import { goToNode, useFocus } from "#core";
import type { FindQuery } from "../../terminal/FindBar";

export const useFindBar = create<string | null>(() => null);
export const useFindQuery = create<FindQuery>(() => ({ text: "" }));

/** The session whose find bar is to get the focus. It lasts only as long as that request for the focus. */
let wanted: string | null = null;

useFocus.subscribe(({ toFocus }, before) => {
  if (toFocus !== before.toFocus && toFocus !== wanted) wanted = null;
});

export const isFindWanted = (id: string) => wanted === id;

/** Goes to a terminal's find bar, opening it if need be. With `text`, it searches for that. */
export function openFind(id: string, text?: string): void {
  if (text !== undefined || useFindBar.getState() !== id) useFindQuery.setState({ text: text ?? "" }, true);
  useFindBar.setState(id);
  wanted = id;
  goToNode(id, { toRead: text !== undefined });
}
