/**
 * Shows system notifications. They go through a service worker, which controls no page, as Android has no other way.
 */
import type { Alert } from "#core";

const WORKER = "static/alerts-worker.js";
/** Chromium loses a notification if the list is read while it is being shown, so tabs and the worker share a lock. */
const LOCK = "notifications";
/** The cache that holds the ids of the alerts that this browser has shown. The worker has no localStorage. */
const SHOWN = "shown-alerts";
const MAX_SHOWN = 100;

/** Why this browser can't show notifications, if it can't. */
export function whyNoNotifications(): string | null {
  if (!isSecureContext) return "Notifications and push need HTTPS, or localhost. Sound and the webhook work here too.";
  if (!("serviceWorker" in navigator && "Notification" in window))
    return "This browser has no notifications here. On an iPhone or iPad, add the page to the Home Screen first.";
  return null;
}

export function canNotify(): boolean {
  return !whyNoNotifications() && Notification.permission === "granted";
}

/** Asks for permission to notify. Call it directly from a click. */
export async function askPermission(): Promise<void> {
  if ((await Notification.requestPermission()) !== "granted")
    throw new Error("The browser does not allow notifications from this address. Allow them in its site settings.");
}

export async function findWorker(): Promise<ServiceWorkerRegistration | undefined> {
  return whyNoNotifications() ? undefined : navigator.serviceWorker.getRegistration(WORKER);
}

export async function startWorker(): Promise<ServiceWorkerRegistration> {
  const registration = await navigator.serviceWorker.register(WORKER);
  const coming = registration.installing ?? registration.waiting;
  while (coming && !registration.active) {
    if (coming.state === "redundant") throw new Error("The browser could not start the service worker.");
    await new Promise((changed) => coming.addEventListener("statechange", changed, { once: true }));
  }
  return registration;
}

/** Shows an alert as the worker does a push, unless the worker or a tab has shown it. Returns whether it did. */
export async function showNotification(alert: Alert): Promise<boolean> {
  const worker = await startWorker();
  return navigator.locks.request(LOCK, async () => {
    // Without storage, the tag still merges the copies in most browsers.
    if (!(await noteShown(alert.id).catch(() => true))) return false;
    for (const older of await worker.getNotifications())
      if (alert.session && older.data.session === alert.session && older.tag !== alert.id) older.close();
    await worker.showNotification(alert.title, {
      body: alert.body,
      tag: alert.id,
      data: alert,
      icon: "static/icon.svg",
    });
    return true;
  });
}

/** Notes that an alert is shown, and returns whether it is new. Unlike the list of notifications, this outlasts a swipe. */
async function noteShown(id: string): Promise<boolean> {
  const [shown, key] = [await caches.open(SHOWN), `/${encodeURIComponent(id)}`];
  if (await shown.match(key)) return false;
  await shown.put(key, new Response());
  for (const oldest of (await shown.keys()).slice(0, -MAX_SHOWN)) await shown.delete(oldest);
  return true;
}

export async function listNotifications(): Promise<Notification[]> {
  const worker = await findWorker();
  return worker ? navigator.locks.request(LOCK, () => worker.getNotifications()) : [];
}

export async function closeNotifications(isOver: (alert: Alert) => boolean): Promise<void> {
  for (const notification of await listNotifications()) if (isOver(notification.data)) notification.close();
}
