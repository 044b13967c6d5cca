/** Orders the session list, and picks the next session that needs you. */
import type { Session } from "../../core/api";
import { idsOf } from "../../core/collections";
import { inOpeningOrder, sessionsNeedingYou } from "../sessions/sessions";

/** These stand for the list's two headings, among the ids of its projects and sessions. */
export const INBOX = "-inbox";
export const PROJECTS = "-projects";
/** With its name behind it, this stands for a machine, which is arranged as a project without sessions. */
export const MACHINE = "-machine:";

/** The list from top to bottom. It starts with the `held` entries, whatever has become of them. */
export function orderEntries(sessions: Session[], projects: string[], pinned: string[]): string[] {
  // Below the second heading a new request waits in its place, or it would move twice.
  const inbox = pinned.includes(PROJECTS) ? [] : sessionsNeedingYou(sessions);
  const others = inOpeningOrder(sessions.filter((each) => !inbox.includes(each)));
  // A newcomer to a project above the pointer waits too, or it would show under the wrong one.
  const from = Math.max(
    0,
    projects.findLastIndex((id) => pinned.includes(id)),
  );
  const sections = projects.slice(from).map((id) => [id, ...idsOf(others.filter(({ project }) => project === id))]);
  return [...new Set([...pinned, INBOX, ...idsOf(inbox), PROJECTS, ...sections.flat()])];
}

/** One wait of one session. Its next request is another. */
export function waitKey({ id, status }: Session): string {
  return `${id} ${status.since}`;
}

/** The longest wait that this round has not been to, and the round after it. When none is left, a new one starts. */
export function nextInCycle(inbox: Session[], visited: string[]): { next?: Session; visited: string[] } {
  const unvisited = inbox.find((each) => !visited.includes(waitKey(each)));
  const next = unvisited ?? inbox.find((each) => waitKey(each) !== visited.at(-1)) ?? inbox[0];
  return { next, visited: next ? [...(unvisited ? visited : []), waitKey(next)] : [] };
}
