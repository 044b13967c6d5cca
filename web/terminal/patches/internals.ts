/** Types for the private pointer and rendering parts of xterm.js 6.0.0. Browser tests fail if an upgrade moves one. */
import type { Terminal } from "@xterm/xterm";

export type TakesPoint = (point: Pick<MouseEvent, "clientX" | "clientY">, ...rest: unknown[]) => unknown;

/** The private parts of xterm.js 6.0.0 that point and draw. The browser tests fail if an upgrade moves one. */
interface Internals {
  element: HTMLElement;
  screenElement: HTMLElement;
  coreService: { isCursorInitialized: boolean };
  _mouseService: Record<"getCoords" | "getMouseReportCoords", TakesPoint>;
  _selectionService: Record<"_getMouseEventScrollAmount", TakesPoint>;
  _renderService: { _renderer: { value: Renderer } };
  _viewport: { _sync(line?: number): void };
  _themeService: { onChangeColors(listener: () => void): void };
}

interface Renderer {
  _terminalClass: number;
  _widthCache: { _measure(text: string, variant: number): number };
  renderRows(first: number, last: number): void;
  handleCharSizeChanged(): void;
}

/** The terminal must be open. */
export function internalsOf(terminal: Terminal): Internals {
  return (terminal as unknown as { _core: Internals })._core;
}
