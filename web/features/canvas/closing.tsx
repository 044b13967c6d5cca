/** Closes and reopens nodes. */
import { api, bodyOf, byId, type CanvasNode, idsOf } from "#core";
import { isPhone, notifyBriefly, showDialog, showError, startNode } from "#core/ui";
import { findSession } from "../sessions/sessions";
import { enqueueSlowEdit } from "./edits";
import { nodeTitle } from "./registries";
import { findNode } from "./store";

/** A finger easily hits the wrong button, so on a touch screen no single tap ends a program. */
function endsProgramByTouch({ id }: CanvasNode): boolean {
  const state = findSession(id)?.status.state ?? "exited";
  return state !== "exited" && (isPhone() || matchMedia("(pointer: coarse)").matches);
}

/** Closes nodes, asking first for several of them or for a busy session. */
export function closeNodes(ids: string[]): void {
  const nodes = ids.flatMap((id) => findNode(id) ?? []);
  const askIfBusy = async ({ id, kind }: CanvasNode) =>
    kind === "session" ? bodyOf(api.GET("/api/sessions/{id}/activity", byId(id))) : null;
  Promise.all(nodes.map(askIfBusy)).then((activities) => {
    if (nodes.length < 2 && !activities[0]?.busy && !nodes.some(endsProgramByTouch)) return closeWithoutAsking(nodes);
    const reasons = activities.map((activity) => (activity?.busy ? activity.reason : null));
    showDialog(import("./dialogs").then(({ CloseDialog }) => <CloseDialog nodes={nodes} reasons={reasons} />));
  }, showError);
}

export function closeWithoutAsking(nodes: CanvasNode[]): void {
  const present = nodes.flatMap(({ id }) => findNode(id) ?? []);
  if (!present[0]) return;
  const text = present.length > 1 ? `Closed ${present.length} items.` : `Closed “${nodeTitle(present[0])}”.`;
  // A sign-in session can't be reopened.
  const kept = idsOf(present).filter((id) => !findSession(id)?.sign_in);
  const action = { label: "Reopen", run: () => reopenNodes(kept).catch(showError) };
  const announce = () => kept.length > 0 && notifyBriefly({ kind: "info", topic: "canvas", text, action });
  // It goes after a note's last save, and a terminal can take seconds to end.
  enqueueSlowEdit(() => api.POST("/api/canvas/close", { body: { ids: idsOf(present) } }).then(announce));
}

export function reopenNodes(ids: string[]): Promise<void> {
  return startNode(async () => {
    for (const id of ids) await api.POST("/api/canvas/closed/{id}/reopen", byId(id));
    return ids[0] ?? null;
  });
}

export function showClosedNodes(): void {
  showDialog(import("./dialogs").then(({ ClosedNodesDialog }) => <ClosedNodesDialog />));
}
