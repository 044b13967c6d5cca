/** Lets the commands, which are in the main bundle, reach the lazily loaded diffs. */
import { useFocus } from "#core";

export type DiffAction = "next" | "previous" | "toggle" | "comment" | "send" | "compare";

export const DIFF_KEYS: Partial<Record<DiffAction, string>> = {
  next: "j",
  previous: "k",
  toggle: "x",
  comment: "c",
  send: "s",
};

/** The server's id for a diff that has no node, such as a workspace's. */
export const CHECKOUT = "checkout";

export const shownDiffs = new Map<string, Record<DiffAction, () => void>>();

export function activeDiff() {
  return shownDiffs.get(CHECKOUT) ?? shownDiffs.get(useFocus.getState().active ?? "");
}
