import { useSyncExternalStore } from "react";
import { formatAge } from "./format";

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
