/** Patches the cursor's position after a full row, and what is saved with the cursor. */
import { type Attributes, type Core, withCursorAt, wrapControl } from "./parserInternals";

/** After a full row the cursor is on the last column, as on a VT100. xterm.js has it one further. */
export function leavePendingWrap(core: Core): void {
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
export function restoreWholeCursor(core: Core): void {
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
