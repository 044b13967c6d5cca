import type { Terminal } from "@xterm/xterm";
import { useRef, useState } from "react";
import { addedCharacter, type Key, sequenceOf, withCtrl } from "./keys";

export type Keys = ReturnType<typeof useKeys>;

/** What the key bar and the text box share. Keys go as a desktop's do: at once, or while offline not at all. */
export function useKeys(terminal: Terminal | null) {
  const [ctrl, setCtrl] = useState(false);
  const [isRaw, setRaw] = useState(false);
  /** While the raw line holds text: types that, and then a key. An Enter that overtook it would pick a dialog's default. */
  const afterLine = useRef<((sequence: string) => void) | null>(null);

  function press(key: Key) {
    const sequence = sequenceOf(key, { ...terminal?.modes, ctrl });
    if (afterLine.current && (key === "enter" || key === "tab")) afterLine.current(sequence);
    else terminal?.input(sequence);
    setCtrl(false);
  }

  /** Whether a change in a text field was the key that Ctrl waited for, and so is no text. */
  function takesChange(before: string, field: HTMLInputElement | HTMLTextAreaElement): boolean {
    if (!ctrl) return false;
    setCtrl(false);
    const code = withCtrl(addedCharacter(before, field.value, field.selectionEnd ?? 0) ?? "");
    if (code !== null) terminal?.input(code);
    return code !== null;
  }

  const takesPastes = () => terminal?.modes.bracketedPasteMode === true;

  return { takesPastes, ctrl, setCtrl, isRaw, setRaw, afterLine, press, takesChange };
}
