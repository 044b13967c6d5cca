/** A terminal's cell size, font and colours. */
import "@fontsource-variable/cascadia-mono/wght.css";
import "./symbols.css";
import type { ITerminalOptions, ITheme } from "@xterm/xterm";

/** One character's box in canvas pixels. It is the same in every browser, so that a layout is too. */
export const CELL = { width: 8, height: 18 };

/** The padding around the grid. The scrollbar sits in the right one. */
export const PADDING = { x: 10, y: 8 };

/** The smallest grid with a usable header, and the largest that the server accepts. */
export const SMALLEST_GRID = { cols: 40, rows: 4 };
export const LARGEST_GRID = { cols: 500, rows: 200 };

export function screenSize({ cols, rows }: { cols: number; rows: number }) {
  return { width: cols * CELL.width + 2 * PADDING.x, height: rows * CELL.height + 2 * PADDING.y };
}

const FONT_FAMILY =
  '"Cascadia Mono Variable", "Terminal Symbols", ui-monospace, Menlo, Consolas, "DejaVu Sans Mono", monospace';
/** The font's characters are 1200/2048 of its size wide, so at this size one fills a cell. */
export const TERMINAL_FONT_SIZE = (CELL.width * 2048) / 1200;
const FONT = `${TERMINAL_FONT_SIZE}px ${FONT_FAMILY}`;

/** The server reports the same foreground and background to programs that ask. */
const THEME: ITheme = {
  foreground: "#d9dce1",
  background: "#14161a",
  cursor: "#d9dce1",
  cursorAccent: "#14161a",
  selectionBackground: "#34477f",
  selectionInactiveBackground: "#333a4b",
  black: "#2b2f38",
  red: "#f2777a",
  green: "#7fcf8f",
  yellow: "#e8c06a",
  blue: "#7aa5f7",
  magenta: "#cd97ee",
  cyan: "#66c9d4",
  white: "#c3c8d1",
  brightBlack: "#7f8796",
  brightRed: "#ff9a9c",
  brightGreen: "#a0e6ad",
  brightYellow: "#f7d994",
  brightBlue: "#a1c0ff",
  brightMagenta: "#e0b7fa",
  brightCyan: "#92e1ea",
  brightWhite: "#f5f7fa",
};

/** Loads the font. xterm.js measures it only once, so no terminal may open before this resolves. */
export async function loadFont(): Promise<void> {
  await document.fonts.load(FONT, "W").catch(() => {});
}

export function terminalAppearance(): ITerminalOptions {
  return {
    theme: THEME,
    fontFamily: FONT_FAMILY,
    fontSize: TERMINAL_FONT_SIZE,
    lineHeight: Math.max(1, CELL.height / measureFontHeight()),
  };
}

/** Measures the font's height as xterm.js does, since systems disagree about it. */
function measureFontHeight(): number {
  const context = document.createElement("canvas").getContext("2d");
  if (!context) return CELL.height;
  context.font = FONT;
  const { fontBoundingBoxAscent, fontBoundingBoxDescent } = context.measureText("W");
  return fontBoundingBoxAscent + fontBoundingBoxDescent;
}
