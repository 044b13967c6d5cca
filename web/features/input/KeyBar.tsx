/** The on-screen keys that a soft keyboard lacks. They never take the focus, so the keyboard stays as it is. */
import "./keyBar.css";
import type { Terminal } from "@xterm/xterm";
import { ArrowDown, ArrowLeft, ArrowRight, ArrowUp, CornerDownLeft, Delete } from "lucide-react";
import { type PointerEvent, type ReactNode, useEffect, useRef, useState } from "react";
import { keepFocus } from "#core/ui";
import { addedCharacter, type BarKey, sequenceOf, withCtrl } from "../../terminal/keySequences";
import { useSocketTo } from "../machines";

const REPEAT_AFTER_MS = 400;
const REPEAT_MS = 60;

export function KeyBar({ machine, keys }: { machine: string; keys: KeyInput }) {
  const { ctrl, setCtrl, isRaw, setRaw, press } = keys;
  const isOffline = useSocketTo(machine) === null;

  function key(name: BarKey, label: string, face: ReactNode = label) {
    return (
      <button type="button" aria-label={label} aria-disabled={isOffline} onClick={() => press(name)}>
        {face}
      </button>
    );
  }

  function repeating(name: BarKey, label: string, face: ReactNode) {
    return (
      <RepeatingKey label={label} isDisabled={isOffline} onPress={() => press(name)}>
        {face}
      </RepeatingKey>
    );
  }

  return (
    <fieldset className="key-bar" aria-label="Keys" onMouseDown={keepFocus} onContextMenu={keepFocus}>
      {key("escape", "Esc")}
      {key("tab", "Tab")}
      {key("backtab", "Shift+Tab", "⇧Tab")}
      {repeating("backspace", "Backspace", <Delete size={17} />)}
      {repeating("up", "Up", <ArrowUp size={17} />)}
      {key("enter", "Enter", <CornerDownLeft size={17} />)}
      <button type="button" aria-pressed={ctrl} onClick={() => setCtrl(!ctrl)}>
        Ctrl
      </button>
      {key("interrupt", "Ctrl+C", "^C")}
      <button
        type="button"
        title="Type raw keys instead of a prompt"
        aria-pressed={isRaw}
        onClick={() => setRaw(!isRaw)}
      >
        Raw
      </button>
      {repeating("left", "Left", <ArrowLeft size={17} />)}
      {repeating("down", "Down", <ArrowDown size={17} />)}
      {repeating("right", "Right", <ArrowRight size={17} />)}
    </fieldset>
  );
}

interface Props {
  label: string;
  isDisabled: boolean;
  onPress(): void;
  children: ReactNode;
}

function RepeatingKey({ label, isDisabled, onPress, children }: Props) {
  const timer = useRef<ReturnType<typeof setTimeout>>(undefined);
  const release = () => clearTimeout(timer.current);
  useEffect(() => () => clearTimeout(timer.current), []);

  function pressAndWait(ms: number) {
    onPress();
    timer.current = setTimeout(pressAndWait, ms, REPEAT_MS);
  }

  function hold({ button }: PointerEvent) {
    release();
    if (button === 0) pressAndWait(REPEAT_AFTER_MS);
  }

  return (
    <button
      type="button"
      aria-label={label}
      aria-disabled={isDisabled}
      onPointerDown={hold}
      onPointerUp={release}
      onPointerLeave={release}
      onPointerCancel={release}
      // A keyboard or a screen reader clicks without a pointer.
      onClick={({ detail }) => detail === 0 && onPress()}
    >
      {children}
    </button>
  );
}

export type KeyInput = ReturnType<typeof useKeyInput>;

/** The state that the key bar and the text box share. Keys are sent at once, or dropped while offline. */
export function useKeyInput(terminal: Terminal | null) {
  const [ctrl, setCtrl] = useState(false);
  const [isRaw, setRaw] = useState(false);
  /** Set while the raw line has text: types it, then a key. An Enter that overtook it would pick a dialog's default. */
  const afterLine = useRef<((sequence: string) => void) | null>(null);

  function press(key: BarKey) {
    const sequence = sequenceOf(key, { ...terminal?.modes, ctrl });
    if (afterLine.current && (key === "enter" || key === "tab")) afterLine.current(sequence);
    else terminal?.input(sequence);
    setCtrl(false);
  }

  /** Sends a typed character as a Ctrl chord if Ctrl is on, and returns whether it did. */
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
