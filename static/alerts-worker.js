// Shows pushed alerts, and opens a session when its notification is clicked. It handles no requests.

const PAGE = new URL("..", self.location.href);
// Shared with the tabs: see web/features/alerts/notifications.ts.
const LOCK = "notifications";

self.addEventListener("install", () => self.skipWaiting());
self.addEventListener("push", (event) => event.waitUntil(navigator.locks.request(LOCK, () => show(event.data.json()))));
self.addEventListener("notificationclick", (event) => {
  event.notification.close();
  event.waitUntil(openSession(event.notification.data.session));
});

/** Shows every push, or the browser would end the subscription. A copy that a tab has shown is replaced silently. */
async function show(alert) {
  for (const older of await self.registration.getNotifications())
    if (alert.session && older.data.session === alert.session && older.tag !== alert.id) older.close();
  await self.registration.showNotification(alert.title, {
    body: alert.body,
    tag: alert.id,
    data: alert,
    icon: "icon.svg",
  });
}

/** Opens a session at the address where this browser is signed in, which may not be the one in the alert. */
async function openSession(session) {
  const tabs = await self.clients.matchAll({ type: "window", includeUncontrolled: true });
  const tab = tabs.find(({ url }) => new URL(url).pathname === PAGE.pathname);
  if (!tab) return self.clients.openWindow(session ? `${PAGE}#session=${encodeURIComponent(session)}` : PAGE.href);
  tab.postMessage({ session });
  return tab.focus();
}
