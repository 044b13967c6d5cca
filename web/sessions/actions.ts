import { api, byId } from "../api/client";
import { leaveSignedOut } from "../api/signIn";
import { closeNodes } from "../canvas/closing";
import { showError } from "../ui/notices";

export function renameSession(id: string, title: string): void {
  api.PATCH("/api/sessions/{id}", { ...byId(id), body: { title } }).catch(showError);
}

export function markSeen(id: string): void {
  // The user asked for nothing, so a failure is not worth a notice: the session just stays unread.
  api.POST("/api/sessions/{id}/seen", byId(id)).catch(() => {});
}

export function closeUnlessBusy(id: string): void {
  closeNodes([id]);
}

export function signOut(): void {
  api.POST("/api/sign-out").then(() => leaveSignedOut(), showError);
}
