import type { Terminal } from "@xterm/xterm";

export type TakesPoint = (point: Pick<MouseEvent, "clientX" | "clientY">, ...rest: unknown[]) => unknown;

/** The private parts of xterm.js 6.0.0 that point and draw. The browser tests fail if an upgrade moves one. */
interface Internals {
  screenElement: HTMLElement;
  _mouseService: Record<"getCoords" | "getMouseReportCoords", TakesPoint>;
  _selectionService: Record<"_getMouseEventScrollAmount", TakesPoint>;
  _renderService: { _renderer: { value: { renderRows(first: number, last: number): void } } };
}

/** The terminal must be open. */
export function internalsOf(terminal: Terminal): Internals {
  return (terminal as unknown as { _core: Internals })._core;
}
