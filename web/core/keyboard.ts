/** Converts between key events, chords such as "ctrl+shift+k", and the labels that the user sees. */

export type KeyPress = Pick<KeyboardEvent, "key" | "code" | "ctrlKey" | "altKey" | "shiftKey" | "metaKey">;

/** Such as "ctrl+shift+f". On a layout without Latin letters, a key is named for its place. */
export function chordOf({ key, code, ctrlKey, altKey, shiftKey, metaKey }: KeyPress): string {
  const name = /^[!-~]+$/.test(key) ? key : code.replace(/^Key/, "");
  const modifiers = [ctrlKey && "ctrl", altKey && "alt", shiftKey && "shift", metaKey && "meta"];
  return [...modifiers, name.toLowerCase()].filter(Boolean).join("+");
}

const MODIFIERS = ["ctrl", "alt", "shift", "meta"];
const KEY_POSITIONS: Record<string, string> = { Comma: ",", Period: ".", Slash: "/" };
/** With Ctrl, a terminal has a code for each of these, wherever a layout puts it. */
const CONTROL_SIGNS = "_@^";

/** The modifiers, in the order of `chordOf`, and then the key. */
export function chordParts(keys: string, isMac: boolean): string[] {
  const parts = keys.replace("mod", isMac ? "meta" : "ctrl").split(/\+(?!$)/);
  return [...MODIFIERS.filter((each) => parts.includes(each)), ...parts.slice(-1)];
}

/** The chords that a press may stand for, likeliest first. Shift+/ is `shift+?`, `?` and `shift+/`. */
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

/** As the user's system writes it: Ctrl+Shift+K, or ⌃⇧K. */
export function formatKeys(keys: string, isMac: boolean): string {
  const names = { ...NAMES, ...ARROWS, ...(isMac && MAC_SIGNS) };
  const words = chordParts(keys, isMac).map((part) => names[part] ?? part.replace(/./, (first) => first.toUpperCase()));
  return words.join(isMac ? "" : "+");
}
