/** Sends a test alert through every channel that is on. */

import { api, bodyOf, messageOf } from "../../core/api";
import { isChannelOn } from "./channels";
import { askPermission, listNotifications, showNotification, whyNoNotifications } from "./notifications";
import { chime } from "./sound";

export interface TestResult {
  channel: string;
  ok: boolean;
  detail: string;
}

/** Tries every way that is on, and says what came of each. Call it straight from a click. */
export async function sendTestAlerts(): Promise<TestResult[]> {
  const attempts = [
    isChannelOn("notifications") && !whyNoNotifications() && attempt("Notification", tryNotification),
    isChannelOn("sound") && attempt("Sound", trySound),
    tryServer(),
  ];
  return (await Promise.all(attempts)).flatMap((results) => results || []);
}

function attempt(channel: string, action: () => Promise<string>): Promise<TestResult> {
  return action().then(
    (detail) => ({ channel, ok: true, detail }),
    (error) => ({ channel, ok: false, detail: messageOf(error) }),
  );
}

async function tryNotification(): Promise<string> {
  await askPermission();
  const id = `test ${Date.now()}`;
  const body = "Alerts reach you by notification.";
  await showNotification({ id, session: null, kind: null, title: "Termyard test", body, url: location.href });
  if (!(await listNotifications()).some(({ tag }) => tag === id)) throw new Error("The browser dropped it.");
  return "The browser has shown it. If you saw nothing, your system is holding it back.";
}

async function trySound(): Promise<string> {
  if (!(await chime())) throw new Error("The browser did not let it play.");
  return "It has played.";
}

async function tryServer(): Promise<TestResult[]> {
  const { deliveries } = await bodyOf(api.POST("/api/alerts/test"));
  const results = deliveries.map(({ channel, ...suspendTimer }) => ({
    channel: channel === "push" ? "Push" : "Webhook",
    ...suspendTimer,
  }));
  if (isChannelOn("push") && !deliveries.some(({ channel }) => channel === "push"))
    results.unshift({
      channel: "Push",
      ok: false,
      detail: "This browser's subscription has ended: turn push on again.",
    });
  return results;
}
