/** Patches printing at the edge of a row, and over half of a wide character. */
import { type BufferLine, type Core, screenRow, withCursorAt } from "./parserInternals";

/** In the words that hold a cell's colours, the flags lie above these. */
const COLOR_BITS = 26;
const PRESENTATION_SELECTORS = [0xfe0e, 0xfe0f];
const TAKES_SELECTOR = /^(?!\p{Emoji_Modifier_Base})\p{Extended_Pictographic}/u;

/** The other half is left blank. xterm.js would underline, invert or link it along with the new text. */
export function blankBrokenWideCharacters(core: Core): void {
  const controls = core._inputHandler;
  const print = controls.print.bind(controls);
  controls.print = (codePoints, start, end) => {
    const { buffer } = core;
    let line = screenRow(core, buffer.y);
    if (buffer.x > 0 && line?.getWidth(buffer.x - 1) === 2) {
      line.setCellFromCodepoint(buffer.x - 1, 0, 1, controls._eraseAttrData());
    }
    print(codePoints, start, end);
    line = screenRow(core, buffer.y);
    if (line && buffer.x < core.cols && !line.hasContent(buffer.x) && isDecorated(line, buffer.x)) {
      line.setCellFromCodepoint(buffer.x, 0, 1, controls._eraseAttrData());
    }
  };
}

/** An erased cell has a background colour and nothing else. */
function isDecorated(line: BufferLine, x: number): boolean {
  return line.getFg(x) !== 0 || line.getBg(x) >>> COLOR_BITS !== 0;
}

/** Without autowrap, text past the edge goes to the last column, and a wide character that does not fit is dropped. */
export function clipWithoutAutowrap(core: Core): void {
  const controls = core._inputHandler;
  const print = controls.print.bind(controls);
  controls.print = (codePoints, start, end) => {
    if (core.coreService.decPrivateModes.wraparound) return print(codePoints, start, end);
    for (let index = start; index < end; index++) {
      const codePoint = codePoints[index] ?? 0;
      const width = core.unicodeService.wcwidth(codePoint);
      const x = Math.min(core.buffer.x, core.cols - 1);
      if (width === 0) {
        const afterBase = screenRow(core, core.buffer.y)?.getWidth(x) === 0 ? x + 1 : x;
        if (!takesMark(core, afterBase - 1, codePoint)) continue;
        withCursorAt(core, { x: afterBase }, () => print(codePoints, index, index + 1));
      } else if (x + width <= core.cols) {
        core.buffer.x = x;
        print(codePoints, index, index + 1);
      }
    }
  };
}

/** A combining mark in the first column has nothing to join, and is dropped. xterm.js would give it a cell. */
export function dropLoneMarks(core: Core): void {
  const controls = core._inputHandler;
  const print = controls.print.bind(controls);
  controls.print = (codePoints, start, end) => {
    let first = start;
    while (core.buffer.x === 0 && first < end && core.unicodeService.wcwidth(codePoints[first] ?? 0) === 0) first++;
    if (first < end) print(codePoints, first, end);
  };
}

function takesMark(core: Core, x: number, mark: number): boolean {
  const line = screenRow(core, core.buffer.y);
  if (!line || x < 0) return false;
  const base = line.getString(line.getWidth(x) === 0 ? x - 1 : x);
  return PRESENTATION_SELECTORS.includes(mark) ? TAKES_SELECTOR.test(base) : base !== "";
}
