/** Hooks for the page's surroundings: the platform, the screen size, the tab's visibility and the time. */
import { createContext, useSyncExternalStore } from "react";
import { formatAge } from "../format";

export const isMac = /Mac|iPhone|iPad/.test(navigator.platform);

const phone = matchMedia("(max-width: 700px), (pointer: coarse) and (max-height: 500px)");

function subscribeTo(target: EventTarget, event: string) {
  return (onChange: () => void) => {
    target.addEventListener(event, onChange);
    return () => target.removeEventListener(event, onChange);
  };
}

const subscribeToPhone = subscribeTo(phone, "change");
const subscribeToVisibility = subscribeTo(document, "visibilitychange");

export function isPhone(): boolean {
  return phone.matches;
}

export function useIsPhone(): boolean {
  return useSyncExternalStore(subscribeToPhone, isPhone);
}

export function useIsTabVisible(): boolean {
  return useSyncExternalStore(subscribeToVisibility, () => !document.hidden);
}

/** Ages show whole minutes, so this is soon enough. */
const TICK_MS = 15_000;

function subscribe(onTick: () => void): () => void {
  const timer = setInterval(onTick, TICK_MS);
  return () => clearInterval(timer);
}

/** How long ago an ISO 8601 time was, kept current. */
export function useAge(since: string): string {
  return useSyncExternalStore(subscribe, () => formatAge(Date.now() - Date.parse(since)));
}

/** False for what is kept ready outside the document, such as a workspace that the user has just left. */
export const IsShownContext = createContext(true);
