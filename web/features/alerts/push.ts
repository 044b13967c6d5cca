/** Subscribes this browser to Web Push. */

import { api, bodyOf, messageOf } from "../../core/api";
import { findWorker, startWorker } from "./notifications";

/** A browser that can't reach its push service may never say so. */
const SUBSCRIBE_MS = 20_000;

/** `afresh` replaces the browser's subscription, which its push service may have ended without telling it. */
export async function subscribeToPush({ afresh = false } = {}): Promise<void> {
  const { pushManager } = await startWorker();
  if (!pushManager) throw new Error("This browser has no Web Push.");
  const { key } = await bodyOf(api.GET("/api/alerts/push-key"));
  const old = await pushManager.getSubscription();
  if (old && (afresh || toBase64Url(old.options.applicationServerKey) !== key)) await old.unsubscribe();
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
