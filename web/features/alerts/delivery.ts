/** Delivers alerts through this browser's channels. It is loaded only once one of them is on. */
import type { Alert } from "../../core/api";
import { useSessionStore } from "../sessions/sessions";
import { isChannelOn } from "./channels";
import { canNotify, closeNotifications, showNotification } from "./notifications";
import { subscribeToPush } from "./push";
import { chimeOnce } from "./sound";

export async function deliverAlert(alert: Alert): Promise<void> {
  const notifies = isChannelOn("notifications") && canNotify();
  // It may have been seen while the notification was being put up.
  await Promise.all([notifies && showNotification(alert).then(closeSeen), isChannelOn("sound") && chimeOnce(alert.id)]);
}

export function closeSeen(): Promise<void> {
  return closeNotifications(({ session }) => !!session && !useSessionStore.getState().sessions[session]?.status.unread);
}

/** On connecting. The browser may have renewed its subscription, or have signed in again. */
export async function syncAfterConnect(): Promise<void> {
  await closeSeen();
  if (isChannelOn("push") && canNotify()) await subscribeToPush();
}
