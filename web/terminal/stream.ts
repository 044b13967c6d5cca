/** Writes a session's output to a terminal, without answering its queries or losing the user's scroll position. */
import type { IFunctionIdentifier, IParser, Terminal } from "@xterm/xterm";
import type { Viewer } from "#core";

/** Cancels a half-read sequence, resets, then undoes what a reset in xterm.js leaves: a hidden cursor, and colours. */
const FRESH_TERMINAL = "\x18\x1bc\x1b[?25h\x1b]104\x07\x1b]110\x07\x1b]111\x07\x1b]112\x07";

/** Writes a channel's output to a terminal. xterm.js parses later, so a resize goes through its queue too. */
export function createViewer(terminal: Pick<Terminal, "write" | "resize">): Viewer {
  // Given bytes, xterm.js 6.0 drops some characters that are split across two writes.
  const createDecoder = () => new TextDecoder("utf-8", { ignoreBOM: true });
  let decoder = createDecoder();
  return {
    reset({ cols, rows }) {
      decoder = createDecoder();
      terminal.write(FRESH_TERMINAL, () => terminal.resize(cols, rows));
    },
    resize({ cols, rows }) {
      terminal.write("", () => terminal.resize(cols, rows));
    },
    write(bytes, processed) {
      terminal.write(decoder.decode(bytes, { stream: true }), processed);
    },
  };
}

const CSI_QUERIES: IFunctionIdentifier[] = [
  { final: "c" }, // device attributes
  { prefix: ">", final: "c" },
  { final: "n" }, // status and cursor position
  { prefix: "?", final: "n" },
  { intermediates: "$", final: "p" }, // modes
  { prefix: "?", intermediates: "$", final: "p" },
  { prefix: "?", final: "h" }, // turning focus reports on gives one at once, also in a snapshot
];
const SETTING_QUERY: IFunctionIdentifier = { intermediates: "$", final: "q" };
const COLOR_QUERIES = [4, 10, 11, 12];

/**
 * Returns a function that tells whether the terminal is answering a query right now. Drop such answers: the host
 * answers once for all viewers. The sequences still take effect, as some also set a colour or a mode.
 */
export function watchForQueries(parser: IParser): () => boolean {
  let isAnswering = false;
  function onQuery() {
    // Parsing is synchronous, so this is over before the next key or mouse event.
    if (!isAnswering)
      queueMicrotask(() => {
        isAnswering = false;
      });
    isAnswering = true;
    return false;
  }
  for (const query of CSI_QUERIES) parser.registerCsiHandler(query, onQuery);
  for (const query of COLOR_QUERIES) parser.registerOscHandler(query, onQuery);
  parser.registerDcsHandler(SETTING_QUERY, onQuery);
  return () => isAnswering;
}

/** A redraw or a snapshot takes less than this. If the line is not back by then, the history was really cleared. */
const REDRAW_MS = 2000;

/**
 * Keeps the user's place while the scrollback is erased and rewritten, as by an agent's redraw or a snapshot. Otherwise
 * xterm.js would jump to the top or the bottom.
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
