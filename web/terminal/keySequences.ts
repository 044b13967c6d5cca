/** The escape sequences that on-screen keys send, as in xterm. */

const ARROWS = { up: "A", down: "B", right: "C", left: "D" };
const OTHERS = { escape: "\x1b", tab: "\t", backtab: "\x1b[Z", enter: "\r", backspace: "\x7f", interrupt: "\x03" };

export type BarKey = keyof typeof ARROWS | keyof typeof OTHERS;

function isArrow(key: BarKey): key is keyof typeof ARROWS {
  return key in ARROWS;
}

export function sequenceOf(key: BarKey, { ctrl = false, applicationCursorKeysMode = false }): string {
  if (!isArrow(key)) return ctrl && key === "backspace" ? "\b" : OTHERS[key];
  return `\x1b${ctrl ? "[1;5" : applicationCursorKeysMode ? "O" : "["}${ARROWS[key]}`;
}

const ALIASES: Record<string, string> = { " ": "\0", "/": "\x1f", "-": "\x1f", "?": "\x7f" };

/** Returns a character's Ctrl code, or null if it has none. */
export function withCtrl(character: string): string | null {
  if (/^[@-_a-z]$/.test(character)) return String.fromCharCode(character.charCodeAt(0) & 0x1f);
  return ALIASES[character] ?? null;
}

/** Returns the one character that a change added before the caret. A soft keyboard's events don't say which. */
export function addedCharacter(before: string, after: string, caret: number): string | null {
  return after.slice(0, caret - 1) + after.slice(caret) === before ? (after[caret - 1] ?? null) : null;
}
