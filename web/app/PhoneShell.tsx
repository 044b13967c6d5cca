/**
 * The phone shell: the sidebar, or one full screen such as a terminal. An open screen is an entry in the browser's
 * history, so Back closes it and a reload keeps it.
 */
import { useEffect, useSyncExternalStore } from "react";
import { activate, onServerMessage, phoneScreens, useFocus } from "#core";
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

function goToList(): void {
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
    const isReplacing = opened || history.state?.isPassing;
    if (active !== opened) history[isReplacing ? "replaceState" : "pushState"]({ opened: active }, "");
  }
  // Otherwise the node was closed, unless it is so new that this tab hasn't heard of it.
  else if (opened && (active === null || active === opened)) goToList();
}

function restore(): void {
  isGoingBack = false;
  activate(inHistory());
}

function syncHistory(): () => void {
  const listeners = new AbortController();
  const { signal } = listeners;
  if (useFocus.getState().active === null) restore();
  record();
  window.addEventListener("popstate", restore, { signal });
  signal.addEventListener("abort", useFocus.subscribe(record));
  signal.addEventListener("abort", onServerMessage(record));
  return () => listeners.abort();
}
