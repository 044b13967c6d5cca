import { create } from "zustand";
import { api, bodyOf, byId, goToLogin } from "../api/client";
import type { Grid, Placement } from "../api/types";
import { showError } from "../ui/notices";
import { focusTerminal } from "./focus";
import { receive, useWorkspace } from "./store";

/** The busy session that the user is being asked about. */
export const useClosing = create<{ id: string; reason: string | null } | null>(() => null);

export function renameSession(id: string, title: string): void {
  api.PATCH("/api/sessions/{id}", { ...byId(id), body: { title } }).catch(showError);
}

export function restartSession(id: string): void {
  focusTerminal(id);
  api.POST("/api/sessions/{id}/restart", byId(id)).catch(showError);
}

export function markSeen(id: string): void {
  // The user asked for nothing, so a failure is not worth a notice: the session just stays unread.
  api.POST("/api/sessions/{id}/seen", byId(id)).catch(() => {});
}

export function closeSession(id: string): void {
  api.DELETE("/api/sessions/{id}", byId(id)).catch(showError);
}

export function closeUnlessBusy(id: string): void {
  bodyOf(api.GET("/api/sessions/{id}/activity", byId(id)))
    .then(({ busy, reason }) => (busy ? useClosing.setState({ id, reason }, true) : closeSession(id)))
    .catch(showError);
}

// A move or a resize shows at once, and goes back if the server does not take it.

export function moveNode(node: Placement): void {
  const before = useWorkspace.getState().placements[node.id];
  if (!before) return;
  receive({ type: "node", node });
  api.PATCH("/api/canvas/nodes/{id}", { ...byId(node.id), body: { x: node.x, y: node.y } }).catch((error) => {
    receive({ type: "node", node: before });
    showError(error);
  });
}

export function resizeSession(id: string, grid: Grid): void {
  const before = useWorkspace.getState().sessions[id];
  if (!before || (before.cols === grid.cols && before.rows === grid.rows)) return;
  showGrid(id, grid);
  api.POST("/api/sessions/{id}/resize", { ...byId(id), body: grid }).catch((error) => {
    showGrid(id, before);
    showError(error);
  });
}

function showGrid(id: string, { cols, rows }: Grid): void {
  const session = useWorkspace.getState().sessions[id];
  if (session) receive({ type: "session", session: { ...session, cols, rows } });
}

export function signOut(): void {
  api.POST("/api/sign-out").then(goToLogin, showError);
}
