/** Delivers alerts in this browser, and subscribes it to Web Push. It is loaded only once a channel is on. */
import { type Alert, api, bodyOf, messageOf } from "#core";
import { findSession } from "../sessions/sessions";
import { isChannelOn } from "./channels";
import { canNotify, closeNotifications, findWorker, showNotification, startWorker } from "./notifications";
import { chimeOnce } from "./sound";

/** A push that has not come within this time is probably not on its way. */
const PUSH_MS = 5000;

/** The id of each session's latest alert that this tab knows of. */
const known = new Map<Alert["session"], string>();

function keepNew(alerts: Alert[]): Alert[] {
  const fresh = alerts.filter(({ session, id }) => known.get(session) !== id);
  for (const { session, id } of fresh) known.set(session, id);
  return fresh;
}

/** Shows a notification for each alert that is new to this tab, and plays one sound for them all. */
export async function deliverAlerts(alerts: Alert[]): Promise<void> {
  const fresh = keepNew(alerts);
  const notified = isChannelOn("notifications") && canNotify() ? fresh.map(notify) : [];
  await Promise.all([...notified, fresh[0] && isChannelOn("sound") && chimeOnce(fresh[0].id)]);
}

/** Delivers what was raised while the tab was offline or asleep. A page that was just opened shows all that anyway. */
export async function catchUp(isReconnect: boolean): Promise<void> {
  const { alerts } = await bodyOf(api.GET("/api/alerts/current"));
  if (isReconnect) await deliverAlerts(alerts);
  else keepNew(alerts);
}

/** The worker must show every push, and Safari merges no notifications. So a tab only stands in for a missing push. */
async function notify(alert: Alert): Promise<void> {
  const expectsPush = isChannelOn("push");
  if (expectsPush) await new Promise((done) => setTimeout(done, PUSH_MS));
  if (isSeen(alert) || !(await showNotification(alert))) return;
  await closeSeen(); // It may have been seen while the notification was being put up.
  if (expectsPush && alert.session)
    await api.POST("/api/alerts/received", { body: { session: alert.session, alert: alert.id } });
}

const isSeen = ({ session }: Alert) => !!session && !findSession(session)?.status.unread;

export function closeSeen(): Promise<void> {
  return closeNotifications(isSeen);
}

/** Catches up after connecting. The browser may have renewed its subscription, or have signed in again. */
export async function syncAfterConnect(): Promise<void> {
  await closeSeen();
  if (isChannelOn("push") && canNotify()) await subscribeToPush();
}

/** A browser that can't reach its push service may never say so. */
const SUBSCRIBE_MS = 20_000;

/** Subscribes to push. `renew` replaces the browser's subscription, which its push service may have ended without telling it. */
export async function subscribeToPush({ renew = false } = {}): Promise<void> {
  const { pushManager } = await startWorker();
  if (!pushManager) throw new Error("This browser has no Web Push.");
  const { key } = await bodyOf(api.GET("/api/alerts/push-key"));
  const old = await pushManager.getSubscription();
  if (old && (renew || toBase64Url(old.options.applicationServerKey) !== key)) await old.unsubscribe();
  const subscription = await Promise.race([
    pushManager.subscribe({ userVisibleOnly: true, applicationServerKey: key }),
    new Promise<never>((_, fail) => setTimeout(fail, SUBSCRIBE_MS, "it did not answer")),
  ]).catch((error) => {
    throw new Error(`The browser could not subscribe at its push service: ${messageOf(error)}`);
  });
  const keys = { p256dh: toBase64Url(subscription.getKey("p256dh")), auth: toBase64Url(subscription.getKey("auth")) };
  await api.PUT("/api/alerts/push", { body: { endpoint: subscription.endpoint, keys } });
}

export async function unsubscribeFromPush(): Promise<void> {
  await api.DELETE("/api/alerts/push");
  const subscription = await (await findWorker())?.pushManager?.getSubscription();
  await subscription?.unsubscribe();
}

function toBase64Url(bytes: ArrayBuffer | null): string {
  const text = btoa(String.fromCharCode(...new Uint8Array(bytes ?? new ArrayBuffer(0))));
  return text.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}
