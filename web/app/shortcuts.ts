import { setLaunchDialogOpen } from "../launch/launch";
import { chordOf } from "../terminal/keys";

/** These work everywhere, in a terminal too. A terminal has no code for them, so no program misses them. */
const SHORTCUTS = new Map([
  ["ctrl+shift+enter", () => setLaunchDialogOpen(true)],
  // Tab belongs to the program, so this is the keyboard's way out of a terminal.
  ["ctrl+shift+e", () => document.querySelector<HTMLElement>(".session-row")?.focus()],
]);

export function listenForShortcuts(): () => void {
  function onKeyDown(event: KeyboardEvent) {
    const run = SHORTCUTS.get(chordOf(event));
    if (!run) return;
    event.preventDefault();
    event.stopPropagation();
    // A dialog keeps the keyboard until it is closed.
    if (!document.querySelector(".dialog")) run();
  }
  window.addEventListener("keydown", onKeyDown, true);
  return () => window.removeEventListener("keydown", onKeyDown, true);
}
