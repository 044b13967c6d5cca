/**
 * Keeps the user's place in the scrollback while an agent's redraw or a snapshot erases and rewrites it. Otherwise
 * xterm.js would jump to the top or the bottom.
 */
import type { Terminal } from "@xterm/xterm";

/** A redraw or a snapshot takes less than this. If the line is not back by then, the history was really cleared. */
const REDRAW_MS = 2000;

/**
 * Keeps the user's place in the scrollback while it is erased and written again, as by an agent that redraws its
 * whole conversation, or by a snapshot. Left alone, xterm.js would jump to the top or the bottom.
 */
export function keepScrollPosition(terminal: Terminal): void {
  let held: { line: number; until: number } | null = null;

  function hold() {
    const { viewportY, baseY } = terminal.buffer.active;
    const line = held && performance.now() < held.until ? held.line : viewportY < baseY ? viewportY : null;
    held = line === null ? null : { line, until: performance.now() + REDRAW_MS };
    return false;
  }

  terminal.parser.registerCsiHandler({ final: "J" }, ([part]) => part === 3 && hold());
  terminal.parser.registerEscHandler({ final: "c" }, hold);
  terminal.onKey(() => {
    held = null;
  });
  terminal.onWriteParsed(() => {
    if (!held) return;
    if (performance.now() > held.until) {
      held = null;
      terminal.scrollToBottom();
    } else if (terminal.buffer.active.baseY > held.line) {
      terminal.scrollToLine(held.line);
      held = null;
    }
  });
}
