/** Writes a channel's output to a terminal. xterm.js parses asynchronously, so resizes go through its queue too. */
import type { Terminal } from "@xterm/xterm";
import type { Viewer } from "../core/socket";

/** Cancels a half-read sequence, resets, then undoes what a reset in xterm.js leaves: a hidden cursor, and colours. */
const FRESH_TERMINAL = "\x18\x1bc\x1b[?25h\x1b]104\x07\x1b]110\x07\x1b]111\x07\x1b]112\x07";

/** Feeds a channel's output to a terminal. xterm.js parses later, so a change of size waits its turn in its queue. */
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
