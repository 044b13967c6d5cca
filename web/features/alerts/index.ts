/** The alerts feature: the count in the tab's title, links to a session, notifications, push and sound. */
import { Bell } from "lucide-react";
import { type Feature, goToNode, hasModule, refetch, settingsPanes, useConnection } from "#core";
import { showErrorBriefly } from "#core/ui";
import icon from "../../../static/icon.svg?raw";
import { allSessions, isSession, needsYou, useSessionStore } from "../sessions/sessions";
import { isChannelOn } from "./channels";

let lastUrgent = "";
let hasConnected = false;

function updateCount(): void {
  const sessions = allSessions().filter(needsYou);
  const urgent = sessions.map(({ id, status }) => `${id} ${status.unread}`).join();
  if (urgent === lastUrgent) return;
  lastUrgent = urgent;
  showCount(sessions.length);
  withDelivery((delivery) => delivery.closeSeen());
}

function openLink(): void {
  const id = new URLSearchParams(location.hash.slice(1)).get("session");
  if (id === null) return;
  // Otherwise each reload would go to the session again.
  history.replaceState(null, "", location.pathname + location.search);
  openSession(id);
}

function openSession(id: string): void {
  if (isSession(id)) goToNode(id);
  else showErrorBriefly("That session has been closed.");
}

/** Runs `act` if a channel is on. A failure is only logged, as the user asked for nothing; the test button shows it. */
function withDelivery(act: (delivery: typeof import("./delivery")) => Promise<unknown>): void {
  if (hasModule("alerts") && (isChannelOn("notifications") || isChannelOn("push") || isChannelOn("sound")))
    import("./delivery").then(act).catch((error) => console.warn("Alerts:", error));
}

const TITLE = document.title;
const iconLink = document.querySelector<HTMLLinkElement>("link[rel=icon]");
const PLAIN_ICON = iconLink?.href ?? "";

/** Shows in the tab's title and icon how many sessions need the user. */
function showCount(count: number): void {
  document.title = count ? `(${count}) ${TITLE}` : TITLE;
  if (iconLink) iconLink.href = count ? iconWith(count > 9 ? "+" : String(count)) : PLAIN_ICON;
}

function iconWith(label: string): string {
  const badge = `<circle cx="21" cy="21" r="11" fill="#f2b544"/><text x="21" y="27.5" text-anchor="middle"
    font-family="sans-serif" font-size="19" font-weight="bold" fill="#1b1e24">${label}</text></svg>`;
  return `data:image/svg+xml,${encodeURIComponent(icon.replace("</svg>", badge))}`;
}

export default {
  module: "alerts",
  registers: [
    settingsPanes.entries({
      label: "Alerts",
      icon: Bell,
      keywords: "notifications sound push",
      order: 30,
      load: async () => (await import("./AlertsPane")).AlertsPane,
    }),
  ],
  onMessage: {
    hello() {
      openLink();
      refetch("alerts");
      const isReconnect = hasConnected;
      hasConnected = true;
      withDelivery((delivery) => Promise.all([delivery.syncAfterConnect(), delivery.catchUp(isReconnect)]));
    },
    alert_deliveries: () => refetch("alerts"),
    alert: ({ alert }) => withDelivery((delivery) => delivery.deliverAlerts([alert])),
  },
  start() {
    useSessionStore.subscribe(updateCount);
    window.addEventListener("hashchange", () => useConnection.getState().socket && openLink());
    // The worker reports a click on a notification. Plain HTTP has no service workers.
    navigator.serviceWorker?.addEventListener("message", ({ data }) => data?.session && openSession(data.session));
  },
} satisfies Feature;
