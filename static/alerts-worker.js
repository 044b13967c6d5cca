// Shows pushed alerts, and opens a session when its notification is clicked. It handles no requests.

const PAGE = new URL("..", self.location.href);
// Shared with the tabs: see web/features/alerts/notifications.ts.
const LOCK = "notifications";
const SHOWN = "shown-alerts";
const MAX_SHOWN = 100;

self.addEventListener("install", () => self.skipWaiting());
self.addEventListener("push", (event) => event.waitUntil(navigator.locks.request(LOCK, () => show(event.data.json()))));
self.addEventListener("notificationclick", (event) => {
  event.notification.close();
  event.waitUntil(openSession(event.notification.data.session));
});

/** Shows every push, or the browser would end the subscription. A repeat takes the place of its copy, silently. */
async function show(alert) {
  const isNew = await noteShown(alert.id).catch(() => true);
  // Safari ignores the tag, so the copy is closed too. With the same tag, that could close the new one.
  const tag = isNew ? alert.id : `${alert.id} ${Math.random()}`;
  for (const older of await self.registration.getNotifications())
    if (alert.session && older.data.session === alert.session && older.tag !== tag) older.close();
  const options = { body: alert.body, tag, data: alert, icon: "icon.svg" };
  await self.registration.showNotification(alert.title, isNew ? options : { ...options, silent: true });
}

/** Notes that an alert is shown, so that no tab shows it too. Returns whether it is new. */
async function noteShown(id) {
  const [shown, key] = [await caches.open(SHOWN), `/${encodeURIComponent(id)}`];
  if (await shown.match(key)) return false;
  await shown.put(key, new Response());
  for (const oldest of (await shown.keys()).slice(0, -MAX_SHOWN)) await shown.delete(oldest);
  return true;
}

/** Opens a session at the address where this browser is signed in, which may not be the one in the alert. */
async function openSession(session) {
  const tabs = await self.clients.matchAll({ type: "window", includeUncontrolled: true });
  const tab = tabs.find(({ url }) => new URL(url).pathname === PAGE.pathname);
  if (!tab) return self.clients.openWindow(session ? `${PAGE}#session=${encodeURIComponent(session)}` : PAGE.href);
  tab.postMessage({ session });
  return tab.focus();
}
