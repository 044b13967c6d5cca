/** Patches scrolling into the scrollback, and switching to the alternate screen. */
import { type Core, type Params, withCursorAt, wrapControl } from "./parserInternals";

const ALTERNATE_SCREEN = 1049;
const WHOLE_SCREEN = { params: Int32Array.of(2), length: 1 };

/** SU moves lines off the top of the screen into the scrollback, where xterm.js would drop them. */
export function keepLinesScrolledUp(core: Core): void {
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
export function shareSettingsBetweenScreens(core: Core): void {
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
