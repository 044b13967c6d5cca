/**
 * Shows system notifications. They go through a service worker, which controls no page, as Android has no other way.
 */
import type { Alert } from "#core";

const WORKER = "static/alerts-worker.js";
/** Chromium loses a notification if the list is read while it is being shown, so tabs and the worker share a lock. */
const LOCK = "notifications";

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

/** Shows an alert as the worker does a push. The tag merges the copies from all tabs and from push into one. */
export async function showNotification(alert: Alert): Promise<void> {
  const worker = await startWorker();
  await closeNotifications(({ id, session }) => session === alert.session && id !== alert.id && session !== null);
  const options = { body: alert.body, tag: alert.id, data: alert, icon: "static/icon.svg" };
  await navigator.locks.request(LOCK, () => worker.showNotification(alert.title, options));
}

export async function listNotifications(): Promise<Notification[]> {
  const worker = await findWorker();
  return worker ? navigator.locks.request(LOCK, () => worker.getNotifications()) : [];
}

export async function closeNotifications(isOver: (alert: Alert) => boolean): Promise<void> {
  for (const notification of await listNotifications()) if (isOver(notification.data)) notification.close();
}
