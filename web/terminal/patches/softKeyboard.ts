/** Stops xterm.js opening the soft keyboard, as Android's suggestions repeat words there. A text box is used instead. */
import type { Terminal } from "@xterm/xterm";
import { internalsOf } from "./internals";

export function suppressSoftKeyboard(terminal: Terminal): void {
  if (!terminal.textarea) return;
  terminal.textarea.inputMode = "none";
  // A tap then leaves the focus where it is, and still reaches links and programs. A narrow desktop window keeps its keys.
  terminal.textarea.disabled = matchMedia("(pointer: coarse)").matches;
  // xterm.js draws no cursor until it has had the focus.
  internalsOf(terminal).coreService.isCursorInitialized = true;
}
