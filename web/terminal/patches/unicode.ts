/** Gives xterm.js the character widths of the host's emulator, so that both put the cursor in the same cell. */
import type { IUnicodeHandling } from "@xterm/xterm";
import runs from "./widths.json";

type Width = 0 | 1 | 2;

const VERSION = "emulator";

/** The width of every code point. scripts/write_widths.py writes the runs, each as width "x" length. */
const widths = new Uint8Array(0x110000);
let start = 0;
for (const run of runs.split(" ")) {
  const [width = 1, length = 0] = run.split("x").map(Number);
  widths.fill(width, start, start + length);
  start += length;
}

function wcwidth(codePoint: number): Width {
  return (widths[codePoint] ?? 1) as Width;
}

/** xterm.js packs a character's properties as `width << 1 | joinsThePrecedingCell`. */
function charProperties(codePoint: number): number {
  const width = wcwidth(codePoint);
  // A mark joins even after a control sequence, as it does in the emulator.
  return width === 0 ? 1 : width << 1;
}

export function applyEmulatorWidths(terminal: { unicode: IUnicodeHandling }): void {
  terminal.unicode.register({ version: VERSION, wcwidth, charProperties });
  terminal.unicode.activeVersion = VERSION;
}
