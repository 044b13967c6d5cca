/** Intercepts a terminal's copy, paste and find keys, and remaps Shift+Enter, Alt+Shift+W/T/N/V and a Mac's editing keys. */
import type { Terminal } from "@xterm/xterm";
import { chordOf, type KeyPress } from "#core";
import { copyText, isMac, showError } from "#core/ui";

export interface KeyContext {
  isMac: boolean;
  hasSelection: boolean;
  /** It is empty until the program is known, since a plain Enter would submit a half-written prompt. */
  newline: string | null;
}

type KeyAction = { do: "send"; data: string } | { do: "copy" | "paste" | "find" };

/** Outside macOS a browser keeps Ctrl+W, T and N to itself, and Ctrl+V pastes. Alt+Shift stands in for Ctrl. */
const CTRL_SUBSTITUTES: Record<string, string> = { w: "\x17", t: "\x14", n: "\x0e", v: "\x16" };

/** A Mac's keys for editing text, as the readline keys that shells and agents know. Other Mac terminals send these too. */
const MAC_EDITING_KEYS: Record<string, string> = {
  "alt+arrowleft": "\x1bb",
  "alt+arrowright": "\x1bf",
  "alt+delete": "\x1bd",
  "meta+arrowleft": "\x01",
  "meta+arrowright": "\x05",
  "meta+backspace": "\x15",
  "meta+delete": "\x0b",
};

/** Returns what a key does in a terminal, or null if it goes to the program as usual. */
export function terminalKeyAction(event: KeyPress, { isMac, hasSelection, newline }: KeyContext): KeyAction | null {
  const chord = chordOf(event);
  if (chord === "shift+enter") return newline === null ? null : { do: "send", data: newline };
  const editing = isMac && MAC_EDITING_KEYS[chord];
  if (editing) return { do: "send", data: editing };
  // On a Mac the browser copies and pastes with Command, and every Ctrl key reaches the program.
  if (isMac) return chord === "meta+f" ? { do: "find" } : null;
  if (chord === "ctrl+shift+c" || (chord === "ctrl+c" && hasSelection)) return { do: "copy" };
  if (chord === "ctrl+v" || chord === "ctrl+shift+v") return { do: "paste" };
  if (chord === "ctrl+shift+f") return { do: "find" };
  const data = chord.startsWith("alt+shift+") && CTRL_SUBSTITUTES[chord.slice("alt+shift+".length)];
  return data ? { do: "send", data } : null;
}

export interface KeyOptions {
  /** Returns what the program takes as a line break in its prompt, if anything. */
  newline(): string | null;
  onFind(): void;
}

export function handleKeys(terminal: Terminal, options: KeyOptions): void {
  terminal.attachCustomKeyEventHandler((event) => {
    if (event.type !== "keydown" || event.isComposing) return true;
    const newline = event.key === "Enter" ? options.newline() : null;
    const action = terminalKeyAction(event, { isMac, newline, hasSelection: terminal.hasSelection() });
    if (!action) return true;
    // The browser's own paste needs no permission, and brings files too.
    if (action.do !== "paste") event.preventDefault();
    if (action.do === "send" && action.data) terminal.input(action.data);
    if (action.do === "find") options.onFind();
    if (action.do === "copy" && terminal.hasSelection()) {
      copyText(terminal.getSelection()).catch(showError);
      // So that the next Ctrl+C interrupts.
      terminal.clearSelection();
    }
    return false;
  });
}
