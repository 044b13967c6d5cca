/** Restarts, parks and forks sessions, and tracks which of these is in progress. */
import { create } from "zustand";
import { ApiError, api, bodyOf, byId, type Session } from "../../core/api";
import { focusContent, goToNode } from "../../core/store";
import { showError } from "../../core/ui";

/** By session, what is being done to it, such as "Parking…". */
export const useProgress = create<Record<string, string | undefined>>(() => ({}));

async function showingProgress(id: string, words: string, act: () => Promise<unknown>): Promise<void> {
  if (useProgress.getState()[id]) return;
  useProgress.setState({ [id]: words });
  await act().catch(showError);
  useProgress.setState(({ [id]: _, ...others }) => others, true);
}

export function isConversationLost(error: unknown): boolean {
  return error instanceof ApiError && error.code === "conversation_lost";
}

/** Resumes its conversation, if it has one. */
export function restartSession(session: Session): void {
  focusContent(session.id);
  showingProgress(session.id, session.can_resume ? "Resuming…" : "Restarting…", () =>
    api.POST("/api/sessions/{id}/restart", { ...byId(session.id), body: {} }).catch((error) => {
      if (!isConversationLost(error)) throw error; // That one shows on the session itself.
    }),
  );
}

export function startNewConversation(id: string): void {
  goToNode(id);
  showingProgress(id, "Starting…", () =>
    api.POST("/api/sessions/{id}/restart", { ...byId(id), body: { fresh: true } }),
  );
}

export function park(id: string): void {
  showingProgress(id, "Parking…", () => api.POST("/api/sessions/{id}/park", byId(id)));
}

export function fork(id: string): void {
  showingProgress(id, "Forking…", async () => {
    const child = await bodyOf(api.POST("/api/sessions/{id}/branch", { ...byId(id), body: {} }));
    goToNode(child.id);
  });
}
