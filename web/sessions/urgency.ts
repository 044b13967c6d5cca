import type { Session, Status } from "../api/types";

/** Whether the agent stands still until the user answers. */
export function isAsking({ state }: Status): boolean {
  return state === "blocked" || state === "waiting";
}

/** What the agent asks, if it does and has said. */
export function questionOf(status: Status): string | null {
  return isAsking(status) ? (status.request?.summary ?? status.reason) || null : null;
}

export function needsYou({ status }: Session): boolean {
  return isAsking(status) || status.unread;
}

/**
 * Those that need you: questions before news, and the longest wait first.
 * The others stay in the order they were opened, so that rows don't jump about while agents work.
 */
export function byUrgency(sessions: Session[]): { urgent: Session[]; others: Session[] } {
  const rank = ({ status }: Session) => (isAsking(status) ? 0 : status.state === "error" ? 1 : 2);
  return {
    urgent: sessions
      .filter(needsYou)
      .sort((a, b) => rank(a) - rank(b) || Date.parse(a.status.since) - Date.parse(b.status.since)),
    others: sessions
      .filter((session) => !needsYou(session))
      .sort((a, b) => Date.parse(a.created_at) - Date.parse(b.created_at)),
  };
}
