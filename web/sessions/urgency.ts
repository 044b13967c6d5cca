import type { Session, Status } from "../api/types";

export function isInTurn({ state }: Status): boolean {
  return state === "working" || state === "blocked" || state === "waiting";
}

export function needsYou({ status, follow_ups_stuck }: Session): boolean {
  return Boolean(status.request || status.unread || follow_ups_stuck);
}

/** Those that need you, longest wait first. */
export function inboxOf(sessions: Session[]): Session[] {
  return sessions.filter(needsYou).sort((a, b) => Date.parse(a.status.since) - Date.parse(b.status.since));
}

/** An order in which rows don't jump about while agents work. */
export function inOpeningOrder(sessions: Session[]): Session[] {
  return sessions.toSorted((a, b) => Date.parse(a.created_at) - Date.parse(b.created_at));
}
