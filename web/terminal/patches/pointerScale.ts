/**
 * Corrects pointer positions for the canvas's zoom. xterm.js ignores CSS transforms, so its selection, links, mouse
 * reports and scrollbar would miss.
 */
import type { Terminal } from "@xterm/xterm";
import { internalsOf, type TakesPoint } from "./internals";

export function correctPointerForScale(terminal: Terminal, signal: AbortSignal): void {
  const { screenElement, _mouseService, _selectionService, _viewport } = internalsOf(terminal);

  function locate({ clientX, clientY }: Pick<MouseEvent, "clientX" | "clientY">) {
    const { left, top, width } = screenElement.getBoundingClientRect();
    const scale = width / screenElement.offsetWidth || 1;
    return { left, top, x: (clientX - left) / scale, y: (clientY - top) / scale };
  }

  function correct<Name extends string>(service: Record<Name, TakesPoint>, name: Name) {
    const original = service[name].bind(service);
    service[name] = (point, ...rest) => {
      const { left, top, x, y } = locate(point);
      return original({ clientX: left + x, clientY: top + y }, ...rest);
    };
  }

  correct(_mouseService, "getCoords");
  correct(_mouseService, "getMouseReportCoords");
  correct(_selectionService, "_getMouseEventScrollAmount");
  _viewport._scrollableElement._verticalScrollbar._sliderPointerPosition = (event) => locate(event).y;

  // The browser's menu offers Copy and Paste only because xterm.js slips its text area under the pointer.
  function placeTextArea(event: MouseEvent) {
    const { textarea } = terminal;
    if (!textarea) return;
    const { x, y } = locate(event);
    textarea.style.left = `${x - textarea.offsetWidth / 2}px`;
    textarea.style.top = `${y - textarea.offsetHeight / 2}px`;
  }
  terminal.element?.addEventListener("contextmenu", placeTextArea, { signal });
  // Firefox has chosen its menu by then, so there xterm.js does it as the button goes down.
  terminal.element?.addEventListener("mousedown", (event) => event.button === 2 && placeTextArea(event), { signal });
}
