/** Writes a session's output to a terminal, without answering its queries. */
import type { IFunctionIdentifier, IParser, Terminal } from "@xterm/xterm";
import type { Grid, Viewer } from "#core";

/** Cancels a half-read sequence, resets, then undoes what a reset in xterm.js leaves: a hidden cursor, and colours. */
const FRESH_TERMINAL = "\x18\x1bc\x1b[?25h\x1b]104\x07\x1b]110\x07\x1b]111\x07\x1b]112\x07";

/** The server cuts a snapshot into frames of this size, so a shorter frame is its last. */
const FULL_FRAME_BYTES = 256 * 1024;

/** Each of these is called when the parser reaches that point of the stream. */
export interface StreamEvents {
  beforeResize(): void;
  onSnapshotStart(): void;
  onSnapshotEnd(): void;
}

/** Writes a channel's output to a terminal. xterm.js parses later, so a resize goes through its queue too. */
export function createViewer(terminal: Pick<Terminal, "write" | "resize">, events?: StreamEvents): Viewer {
  // Given bytes, xterm.js 6.0 drops some characters that are split across two writes.
  const createDecoder = () => new TextDecoder("utf-8", { ignoreBOM: true });
  let decoder = createDecoder();
  let isInSnapshot = false;
  /** The size of a snapshot that is on its way. The old screen stays meanwhile, which takes seconds on a slow link. */
  let announced: Grid | null = null;

  function startSnapshot() {
    if (!announced) return;
    const { cols, rows } = announced;
    announced = null;
    decoder = createDecoder();
    isInSnapshot = true;
    terminal.write(FRESH_TERMINAL, () => {
      terminal.resize(cols, rows);
      events?.onSnapshotStart();
    });
  }

  return {
    reset(grid) {
      announced = grid;
    },
    resize({ cols, rows }) {
      startSnapshot();
      terminal.write("", () => {
        events?.beforeResize();
        terminal.resize(cols, rows);
      });
    },
    write(bytes, processed) {
      startSnapshot();
      terminal.write(decoder.decode(bytes, { stream: true }), processed);
      if (!isInSnapshot || bytes.length === FULL_FRAME_BYTES) return;
      isInSnapshot = false;
      terminal.write("", () => events?.onSnapshotEnd());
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
