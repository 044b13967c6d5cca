/** Types and helpers for the private parts of xterm.js 6.0.0. Tests fail if an upgrade moves one. */
import type { Terminal } from "@xterm/xterm";

export type TakesPoint = (point: Pick<MouseEvent, "clientX" | "clientY">, ...rest: unknown[]) => unknown;

interface Internals {
  element: HTMLElement;
  screenElement: HTMLElement;
  coreService: { isCursorInitialized: boolean; onUserInput(listener: () => void): void };
  _bufferService: { isUserScrolling: boolean; scrollLines(count: number): void };
  _mouseService: Record<"getCoords" | "getMouseReportCoords", TakesPoint>;
  _selectionService: Record<"_getMouseEventScrollAmount", TakesPoint>;
  _renderService: { _renderer: { value: Renderer } };
  _viewport: {
    _sync(line?: number): void;
    scrollToLine(line: number, atOnce: boolean): void;
    _scrollableElement: { _verticalScrollbar: { _sliderPointerPosition(event: PointerEvent): number } };
  };
  _themeService: { onChangeColors(listener: () => void): void };
}

interface Renderer {
  _terminalClass: number;
  _widthCache: { _measure(text: string, variant: number): number };
  renderRows(first: number, last: number): void;
  handleCharSizeChanged(): void;
}

/** Returns the pointer and rendering internals of an open terminal. */
export function internalsOf(terminal: Terminal): Internals {
  return (terminal as unknown as { _core: Internals })._core;
}

export interface Params {
  params: Int32Array;
  length: number;
}

export interface Attributes {
  extended: { urlId: number; clone(): Attributes["extended"] };
  updateExtended(): void;
}

export interface BufferLine {
  isWrapped: boolean;
  getString(x: number): string;
  getFg(x: number): number;
  getBg(x: number): number;
  getWidth(x: number): number;
  hasContent(x: number): number;
  setCellFromCodepoint(x: number, codePoint: number, width: number, attributes: Attributes): void;
}

interface ScreenBuffer {
  x: number;
  y: number;
  ybase: number;
  savedY: number;
  scrollTop: number;
  scrollBottom: number;
  tabs: Record<number, boolean>;
  lines: { get(index: number): BufferLine | undefined };
}

/** Each of these carries out one control function. The parser looks them up on every call. */
interface Controls {
  print(codePoints: Uint32Array, start: number, end: number): void;
  lineFeed(): void;
  reverseIndex(): void;
  eraseInLine(params: Params, isSelective?: boolean): void;
  eraseInDisplay(params: Params): void;
  eraseChars(params: Params): void;
  deleteChars(params: Params): void;
  insertLines(params: Params): void;
  deleteLines(params: Params): void;
  scrollUp(params: Params): void;
  scrollDown(params: Params): void;
  tabSet(): void;
  tabClear(params: Params): void;
  cursorBackwardTab(params: Params): void;
  saveCursor(): void;
  restoreCursor(): void;
  softReset(): void;
  setModePrivate(params: Params): void;
  resetModePrivate(params: Params): void;
}

export interface Core {
  cols: number;
  rows: number;
  buffer: ScreenBuffer;
  buffers: { normal: ScreenBuffer; alt: ScreenBuffer };
  coreService: { decPrivateModes: { wraparound: boolean; cursorStyle: string | undefined } };
  unicodeService: { wcwidth(codePoint: number): number };
  _bufferService: { scroll(blank: Attributes): void };
  _inputHandler: Controls & { _curAttrData: Attributes; _eraseAttrData(): Attributes };
}

export function coreOf(terminal: object): Core {
  return (terminal as { _core: Core })._core;
}

/** Wraps a control function. The wrapper gets the original, ready to call, and its parameters. */
export function wrapControl(
  core: Core,
  name: Exclude<keyof Controls, "print">,
  wrapper: (original: () => void, params: Params, isSelective?: boolean) => void,
): void {
  const controls: Record<typeof name, (params: Params, isSelective?: boolean) => void> = core._inputHandler;
  const original = controls[name].bind(controls);
  controls[name] = (params, isSelective) => {
    wrapper(() => original(params, isSelective), params, isSelective);
    return true;
  };
}

export function screenRow({ buffer, rows }: Core, y: number): BufferLine | undefined {
  return y < rows ? buffer.lines.get(buffer.ybase + y) : undefined;
}

/** Runs `change` with the cursor moved, then moves it back. */
export function withCursorAt({ buffer }: Core, place: { x?: number; y?: number }, change: () => void): void {
  const { x, y } = buffer;
  Object.assign(buffer, place);
  change();
  Object.assign(buffer, { x, y });
}
