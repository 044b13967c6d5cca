/** Orders the inbox, and goes to the next session that needs you. */
import { goToNode, idsOf, type Session, useFocus } from "#core";
import { notifyBriefly } from "#core/ui";
import { allSessions, sessionsNeedingYou } from "../sessions/sessions";

/** Returns the inbox's sessions from top to bottom. The `pinned` ones stay first, even if closed or answered. */
export function orderInbox(sessions: Session[], pinned: string[]): string[] {
  return [...new Set([...pinned, ...idsOf(sessionsNeedingYou(sessions))])];
}

/** Identifies one wait of one session. Its next request has another key. */
function waitKey({ id, status, steady_since }: Session): string {
  return `${id} ${steady_since ?? status.since}`;
}

/** Returns the longest wait not yet visited, and the updated list of visits. When none is left, it starts over. */
export function nextInCycle(inbox: Session[], visited: string[]): { next?: Session; visited: string[] } {
  const unvisited = inbox.find((each) => !visited.includes(waitKey(each)));
  const next = unvisited ?? inbox.find((each) => waitKey(each) !== visited.at(-1)) ?? inbox[0];
  return { next, visited: next ? [...(unvisited ? visited : []), waitKey(next)] : [] };
}

const NOTICE_MS = 2000;

let cycle: { at?: string; visited: string[] } = { visited: [] };

/** Goes to the session that has waited longest. Repeated calls cycle through the inbox. */
export function goToNextWaiting(): void {
  const inbox = sessionsNeedingYou(allSessions());
  const { active, toFocus } = useFocus.getState();
  const typingIn = document.activeElement?.closest(".screen") ? active : toFocus;
  const here = inbox.filter(({ id }) => id === typingIn).map(waitKey);
  const { next, visited } = nextInCycle(inbox, cycle.at === typingIn ? cycle.visited : here);
  cycle = { at: next?.id, visited };
  if (next) goToNode(next.id, { toRead: true });
  else notifyBriefly({ kind: "info", text: "Nothing needs you." }, NOTICE_MS);
}
