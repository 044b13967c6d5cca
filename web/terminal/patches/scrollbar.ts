/** Moves the scrollbar once per write. xterm.js moves it for every line, which takes longer than parsing the line. */
import type { Terminal } from "@xterm/xterm";
import { internalsOf } from "./internals";

/** xterm.js moves its scrollbar for every line that scrolls by, which takes longer than parsing the line. */
export function moveScrollbarOncePerWrite(terminal: Terminal): void {
  const viewport = internalsOf(terminal)._viewport;
  const sync = viewport._sync.bind(viewport);
  let isStale = false;

  function catchUp() {
    if (isStale) sync();
    isStale = false;
  }

  viewport._sync = (line) => {
    if (line !== undefined) return sync(line);
    if (!isStale) queueMicrotask(catchUp);
    isStale = true;
  };
  // Before any later listener scrolls.
  terminal.onWriteParsed(catchUp);
}
