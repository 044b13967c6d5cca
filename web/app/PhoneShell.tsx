/**
 * The phone shell: the sidebar, or one full screen such as a terminal. An open screen is an entry in the browser's
 * history, so Back closes it and a reload keeps it.
 */

import { useEffect, useSyncExternalStore } from "react";
import { phoneScreens } from "../core/registries";
import { onServerMessage } from "../core/socket";
import { activate, useFocus } from "../core/store";
import { Sidebar } from "./Sidebar";

export function PhoneShell() {
  const active = useFocus((focus) => focus.active);
  const screen = useSyncExternalStore(onServerMessage, () => screenFor(active));
  useEffect(syncHistory, []);
  return (
    <main className="phone">
      {active && screen ? <screen.Screen key={active} id={active} onBack={goToList} /> : <Sidebar />}
    </main>
  );
}

const screenFor = (id: string | null) => phoneScreens.list().find((screen) => id !== null && screen.shows(id));

const inHistory = (): string | null => history.state?.opened ?? null;

/** Going back takes a moment, and a second call would leave the app. */
let isGoingBack = false;

export function goToList(): void {
  if (!inHistory()) activate(null);
  else if (!isGoingBack) {
    isGoingBack = true;
    history.back();
  }
}

function record(): void {
  const { active } = useFocus.getState();
  const opened = inHistory();
  if (isGoingBack) return;
  if (screenFor(active)) {
    if (active !== opened) history[opened ? "replaceState" : "pushState"]({ opened: active }, "");
  }
  // Otherwise it has been closed, unless it is a new one of which this tab has yet to hear.
  else if (opened && (active === null || active === opened)) goToList();
}

function restore(): void {
  isGoingBack = false;
  activate(inHistory());
}

/** Returns the function that stops following. */
export function syncHistory(): () => void {
  const listeners = new AbortController();
  const { signal } = listeners;
  if (useFocus.getState().active === null) restore();
  record();
  window.addEventListener("popstate", restore, { signal });
  signal.addEventListener("abort", useFocus.subscribe(record));
  signal.addEventListener("abort", onServerMessage(record));
  return () => listeners.abort();
}
