/**
 * Makes xterm.js interpret output as the PTY host's emulator does. Otherwise a viewer who watched all along would see
 * a different screen from one who joined later and got the emulator's snapshot.
 */
import type { ITerminalOptions } from "@xterm/xterm";
import {
  type Attributes,
  type BufferLine,
  type Core,
  coreOf,
  type Params,
  screenRow,
  withCursorAt,
  wrapControl,
} from "./internals";

export const emulatorOptions = {
  allowProposedApi: true, // For the character widths.
  scrollback: 10_000,
} satisfies ITerminalOptions;

/** Applies the patches. Call it once per terminal; they survive `reset()`. */
export function matchHostEmulator(terminal: object): void {
  const core = coreOf(terminal);
  endSoftWrapsOnErase(core);
  endSoftWrapsOnShift(core);
  keepLinesScrolledUp(core);
  shareSettingsBetweenScreens(core);
  leavePendingWrap(core);
  restoreWholeCursor(core);
  blankBrokenWideCharacters(core);
  clipWithoutAutowrap(core);
  dropLoneMarks(core);
}

/** After a full row the cursor is on the last column, as on a VT100. xterm.js has it one further. */
function leavePendingWrap(core: Core): void {
  const column = () => Math.min(core.buffer.x, core.cols - 1);
  for (const name of ["eraseInLine", "eraseInDisplay", "cursorBackwardTab", "softReset"] as const) {
    wrapControl(core, name, (original) => {
      core.buffer.x = column();
      original();
    });
  }
  for (const name of ["tabSet", "tabClear"] as const) {
    wrapControl(core, name, (original) => withCursorAt(core, { x: column() }, original));
  }
}

/** A saved cursor keeps its row on the screen, its pending wrap and its kind of underline. xterm.js loses all three. */
function restoreWholeCursor(core: Core): void {
  const controls = core._inputHandler;
  const plain = controls._curAttrData.extended.clone();
  const saved = new WeakMap<object, { x: number; y: number; extended: Attributes["extended"] }>();
  wrapControl(core, "saveCursor", (original) => {
    original();
    saved.set(core.buffer, { x: core.buffer.x, y: core.buffer.y, extended: controls._curAttrData.extended.clone() });
  });
  wrapControl(core, "softReset", (original) => {
    original();
    saved.delete(core.buffer);
  });
  wrapControl(core, "restoreCursor", (original) => {
    const { buffer } = core;
    const pen = controls._curAttrData;
    const { x, y, extended } = saved.get(buffer) ?? { x: 0, y: 0, extended: plain };
    const { urlId } = pen.extended;
    buffer.savedY = buffer.ybase + y;
    original();
    if (x === core.cols) buffer.x = x;
    pen.extended = Object.assign(extended.clone(), { urlId });
    pen.updateExtended();
  });
}

/** A cell's colour words keep their flags above this many bits. */
const COLOR_BITS = 26;
const PRESENTATION_SELECTORS = [0xfe0e, 0xfe0f];
const TAKES_SELECTOR = /^(?!\p{Emoji_Modifier_Base})\p{Extended_Pictographic}/u;

/** Blanks the other half of an overwritten wide character. xterm.js would underline, invert or link it. */
function blankBrokenWideCharacters(core: Core): void {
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
function clipWithoutAutowrap(core: Core): void {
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
function dropLoneMarks(core: Core): void {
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

const ALTERNATE_SCREEN = 1049;
const WHOLE_SCREEN = { params: Int32Array.of(2), length: 1 };

/** SU moves lines off the top of the screen into the scrollback, where xterm.js would drop them. */
function keepLinesScrolledUp(core: Core): void {
  wrapControl(core, "scrollUp", (_, params) => {
    const { scrollTop, scrollBottom } = core.buffer;
    if (scrollTop > 0 || (isOnAlternate(core) && scrollBottom < core.rows - 1)) {
      return withCursorAt(core, { y: scrollTop }, () => core._inputHandler.deleteLines(params));
    }
    const count = Math.min(params.params[0] || 1, scrollBottom + 1);
    for (let done = 0; done < count; done++) core._bufferService.scroll(core._inputHandler._eraseAttrData());
  });
}

/** Both screens share their margins and tab stops, and each has its own cursor shape. */
function shareSettingsBetweenScreens(core: Core): void {
  const shapes = new WeakMap<object, string | undefined>();
  const keepingSettings = (change: () => void) => {
    const { scrollTop, scrollBottom, tabs } = core.buffer;
    shapes.set(core.buffer, core.coreService.decPrivateModes.cursorStyle);
    change();
    Object.assign(core.buffer, { scrollTop, scrollBottom, tabs });
  };
  wrapControl(core, "setModePrivate", (original, params) => {
    keepingSettings(original);
    if (includes(params, ALTERNATE_SCREEN)) core._inputHandler.eraseInDisplay(WHOLE_SCREEN);
  });
  wrapControl(core, "resetModePrivate", (original, params) => {
    keepingSettings(original);
    if (includes(params, ALTERNATE_SCREEN)) core.coreService.decPrivateModes.cursorStyle = shapes.get(core.buffer);
  });
}

function isOnAlternate(core: Core): boolean {
  return core.buffer === core.buffers.alt;
}

function includes({ params, length }: Params, mode: number): boolean {
  return params.subarray(0, length).includes(mode);
}

const [TO_END, TO_START] = [0, 1];

/** A soft wrap ends when the row before it is cut short, not when the row after it is erased or entered. */
function endSoftWrapsOnErase(core: Core): void {
  const endWrap = () => unwrapRows(core, core.buffer.y + 1, core.buffer.y + 1);
  wrapControl(core, "lineFeed", (original) => keepingWrap(screenRow(core, core.buffer.y + 1), original));
  wrapControl(core, "eraseInLine", (original, { params: [part] }) => {
    keepingWrap(screenRow(core, core.buffer.y), original);
    if (part !== TO_START) endWrap();
  });
  wrapControl(core, "eraseInDisplay", (original, params, isSelective) => {
    const cursorRow = screenRow(core, core.buffer.y);
    if (params.params[0] === TO_END) return keepingWrap(cursorRow, original);
    if (params.params[0] !== TO_START) return original();
    // From the last column, xterm.js would also unwrap some other row, or throw.
    core._inputHandler.eraseInLine(params, isSelective);
    withCursorAt(core, { x: 0 }, () => keepingWrap(cursorRow, original));
  });
  for (const name of ["eraseChars", "deleteChars"] as const) {
    wrapControl(core, name, (original) => {
      original();
      endWrap();
    });
  }
}

/** Rows that shift within the margins lose their soft wraps. */
function endSoftWrapsOnShift(core: Core): void {
  const unwrapFrom = (y: number) => unwrapRows(core, y, core.buffer.scrollBottom);
  for (const name of ["insertLines", "deleteLines"] as const) {
    wrapControl(core, name, (original) => {
      const { y, scrollTop, scrollBottom } = core.buffer;
      if (y < scrollTop || y > scrollBottom) return; // Nothing shifts, so even a pending wrap stays.
      original();
      unwrapFrom(y);
    });
  }
  wrapControl(core, "reverseIndex", (original) => {
    if (core.buffer.y !== core.buffer.scrollTop) return original();
    withCursorAt(core, {}, original);
    unwrapFrom(core.buffer.scrollTop);
  });
  wrapControl(core, "scrollDown", (_, params) => {
    withCursorAt(core, { y: core.buffer.scrollTop }, () => core._inputHandler.insertLines(params));
  });
}

function unwrapRows(core: Core, first: number, last: number): void {
  for (let y = first; y <= last; y++) {
    const line = screenRow(core, y);
    if (line) line.isWrapped = false;
  }
}

function keepingWrap(line: BufferLine | undefined, change: () => void): void {
  const wasWrapped = line?.isWrapped;
  change();
  if (wasWrapped) line.isWrapped = true;
}
