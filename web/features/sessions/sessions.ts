/** Holds the server's sessions, with their selectors and basic actions. */
import { create } from "zustand";
import { api, byId, type Session, type Status, useFocus } from "#core";
import { catalogOf, findAgent, isShell } from "../agents/catalog";

export const useSessionStore = create<{ sessions: Record<string, Session> }>(() => ({ sessions: {} }));

export const allSessions = () => Object.values(useSessionStore.getState().sessions);
export const findSession = (id: string): Session | undefined => useSessionStore.getState().sessions[id];
export const isSession = (id: string) => Object.hasOwn(useSessionStore.getState().sessions, id);

export function useSession(id: string | null): Session | undefined {
  return useSessionStore(({ sessions }) => (id === null ? undefined : sessions[id]));
}

export function isInTurn({ state }: Status): boolean {
  return state === "working" || state === "blocked" || state === "waiting";
}

export function needsYou({ status, stall }: Session): boolean {
  return Boolean(status.request || status.unread || stall);
}

export function sessionsNeedingYou(sessions: Session[]): Session[] {
  return sessions.filter(needsYou).sort((a, b) => Date.parse(a.status.since) - Date.parse(b.status.since));
}

/** Sorts sessions by when they were opened, so that rows don't jump about while agents work. */
export function inOpeningOrder(sessions: Session[]): Session[] {
  return sessions.toSorted((a, b) => Date.parse(a.created_at) - Date.parse(b.created_at));
}

export function renameSession(id: string, title: string): Promise<unknown> {
  return api.PATCH("/api/sessions/{id}", { ...byId(id), body: { title } });
}

/** Names up to two sessions, and counts the rest. */
export function listTitles(titles: string[]): string {
  const names = titles.slice(0, 2).map((title) => `“${title.replaceAll("`", "'")}”`);
  return titles.length > 2 ? `${names.join(", ")} and ${titles.length - 2} more` : names.join(" and ");
}

export function markSeen(id: string): void {
  // The user asked for nothing, so a failure is not worth a notice: the session just stays unread.
  api.POST("/api/sessions/{id}/seen", byId(id)).catch(() => {});
}

export function activeSession(): Session | undefined {
  return findSession(useFocus.getState().active ?? "");
}

export const agentOf = ({ machine, agent }: Session) => findAgent(catalogOf(machine), agent);

export function runsShell(session: Session): boolean {
  const agent = agentOf(session);
  return agent !== undefined && isShell(agent);
}
