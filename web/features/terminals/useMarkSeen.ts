/** Tells the server which session the user is looking at, so that it raises no alert and is marked as seen. */

import { useEffect, useSyncExternalStore } from "react";
import type { Session } from "../../core/api";
import { useConnection } from "../../core/socket";
import { useIsTabVisible } from "../../core/ui";
import { markSeen } from "../sessions/sessions";

/** While the user is looking at a session's terminal, it raises no alert, and is unread on no device. */
export function useMarkSeen({ id, status }: Session, isInFront: boolean): void {
  const socket = useConnection((connection) => connection.socket);
  const isTabVisible = useIsTabVisible();
  const isWindowFocused = useSyncExternalStore(subscribeToFocus, () => document.hasFocus());
  const isLooking = isInFront && isTabVisible && isWindowFocused;
  // The time tells one piece of news from the next, should both arrive between two renders.
  const unreadKey = status.unread ? `${status.since} ${status.request?.id}` : null;

  useEffect(() => (isLooking ? socket?.watch(id) : undefined), [id, socket, isLooking]);
  useEffect(() => {
    if (unreadKey && isLooking) markSeen(id);
  }, [id, unreadKey, isLooking]);
}

function subscribeToFocus(onChange: () => void): () => void {
  const listeners = new AbortController();
  for (const event of ["focus", "blur"]) window.addEventListener(event, onChange, { signal: listeners.signal });
  return () => listeners.abort();
}
