/** Patches which rows count as soft-wrapped, and so are joined when copied or searched. */
import { type BufferLine, type Core, screenRow, withCursorAt, wrapControl } from "./parserInternals";

const [TO_END, TO_START] = [0, 1];

/** A soft wrap ends when the row before it is cut short, not when the row after it is erased or entered. */
export function endSoftWrapsOnErase(core: Core): void {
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
export function endSoftWrapsOnShift(core: Core): void {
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
