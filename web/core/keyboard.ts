/** Converts between key events, chords such as "ctrl+shift+k", and the labels that the user sees. */

export type KeyPress = Pick<KeyboardEvent, "key" | "code" | "ctrlKey" | "altKey" | "shiftKey" | "metaKey">;

/** Names a key press, as in "ctrl+shift+f". On a non-Latin layout, a key is named by its position. */
export function chordOf({ key, code, ctrlKey, altKey, shiftKey, metaKey }: KeyPress): string {
  const name = /^[!-~]+$/.test(key) ? key : code.replace(/^Key/, "");
  const modifiers = [ctrlKey && "ctrl", altKey && "alt", shiftKey && "shift", metaKey && "meta"];
  return [...modifiers, name.toLowerCase()].filter(Boolean).join("+");
}

const MODIFIERS = ["ctrl", "alt", "shift", "meta"];
const KEY_POSITIONS: Record<string, string> = {
  Comma: ",",
  Period: ".",
  Slash: "/",
  BracketLeft: "[",
  BracketRight: "]",
};
/** With Ctrl, a terminal has a code for each of these, wherever a layout puts it. */
const CONTROL_SIGNS = "_@^";

/** Splits a chord into its modifiers, in the order of `chordOf`, and its key. */
export function chordParts(keys: string, isMac: boolean): string[] {
  const parts = keys.replace("mod", isMac ? "meta" : "ctrl").split(/\+(?!$)/);
  return [...MODIFIERS.filter((each) => parts.includes(each)), ...parts.slice(-1)];
}

/** Lists the chords that a press may mean, likeliest first. Shift+/ is `shift+?`, `?` and `shift+/`. */
export function chordsOf(event: KeyPress): string[] {
  const { key, code, shiftKey, ctrlKey } = event;
  const chord = chordOf(event);
  if (!shiftKey || key.length !== 1 || /[a-z ]/i.test(key) || (ctrlKey && CONTROL_SIGNS.includes(key))) return [chord];
  const position = KEY_POSITIONS[code] ?? /^Digit(\d)/.exec(code)?.[1];
  const bare = /[!-~]/.test(key) ? [chord.replace("shift+", "")] : [];
  return [chord, ...bare, ...(position ? [chord.replace(/\+(\w+|.)$/, `+${position}`)] : [])];
}

const NAMES: Record<string, string> = { escape: "Esc", pageup: "PageUp", pagedown: "PageDown", "-": "−" };
const ARROWS: Record<string, string> = { arrowleft: "←", arrowup: "↑", arrowright: "→", arrowdown: "↓" };
const MAC_SIGNS: Record<string, string> = { ctrl: "⌃", alt: "⌥", shift: "⇧", meta: "⌘" };

/** Formats a chord as the user's system does: Ctrl+Shift+K, or ⌃⇧K. */
export function formatKeys(keys: string, isMac: boolean): string {
  const names = { ...NAMES, ...ARROWS, ...(isMac && MAC_SIGNS) };
  const words = chordParts(keys, isMac).map((part) => names[part] ?? part.replace(/./, (first) => first.toUpperCase()));
  return words.join(isMac ? "" : "+");
}
