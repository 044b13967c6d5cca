/**
 * Connects an xterm.js terminal to a session. Keys and output pass to and from the socket without React. It uses the
 * DOM renderer, which stays sharp at every zoom and has no WebGL context to lose.
 */
import "@xterm/xterm/css/xterm.css";
import "./terminal.css";
import { Terminal } from "@xterm/xterm";
import type { Channel, ServerSocket, Session } from "#core";
import { terminalAppearance } from "./appearance";
import { handleClipboardWrites, handlePasteAndDrop } from "./clipboard";
import { handleLinks } from "./hyperlinks";
import { handleKeys, type KeyOptions } from "./keyboard";
import { emulatorOptions, matchHostEmulator } from "./patches/emulation";
import { correctPointerForScale } from "./patches/pointerScale";
import { moveScrollbarOncePerWrite, openWithSharedStyles, scheduleRendering } from "./patches/rendering";
import { applyEmulatorWidths } from "./patches/unicode";
import { createViewer, keepScrollPosition, watchForQueries } from "./stream";

const encoder = new TextEncoder();

export class TerminalClient {
  readonly terminal: Terminal;
  /** Removes our DOM listeners. Those on the terminal end with it. */
  private readonly listeners = new AbortController();
  private channel: Channel | null = null;

  constructor(
    element: HTMLElement,
    private readonly session: Pick<Session, "id" | "cols" | "rows">,
    keyOptions: KeyOptions,
  ) {
    const { signal } = this.listeners;
    const terminal = new Terminal({
      ...emulatorOptions,
      ...terminalAppearance(),
      cols: session.cols,
      rows: session.rows,
      macOptionClickForcesSelection: true,
      // That would type arrow keys, which an agent takes as browsing its history.
      altClickMovesCursor: false,
    });
    this.terminal = terminal;
    applyEmulatorWidths(terminal);
    matchHostEmulator(terminal);
    openWithSharedStyles(element, terminal, signal);

    scheduleRendering(terminal, signal);
    correctPointerForScale(terminal, signal);
    moveScrollbarOncePerWrite(terminal);
    keepScrollPosition(terminal);
    handleKeys(terminal, keyOptions);
    handleLinks(terminal);
    handleClipboardWrites(terminal);
    handlePasteAndDrop(terminal, element, session.id, signal);

    const isAnswering = watchForQueries(terminal.parser);
    terminal.onData((text) => isAnswering() || this.channel?.send(encoder.encode(text)));
    // The oldest form of mouse report is not UTF-8.
    terminal.onBinary((bytes) => this.channel?.send(Uint8Array.from(bytes, (byte) => byte.charCodeAt(0))));
  }

  /** Streams over `socket` until the returned function is called. At other times, input is dropped. */
  connect(socket: ServerSocket): () => void {
    this.channel = socket.attach(this.session.id, createViewer(this.terminal));
    return () => {
      this.channel?.detach();
      this.channel = null;
    };
  }

  dispose(): void {
    this.listeners.abort();
    // The browser would search the whole canvas for a detached caret, in every frame.
    if (this.terminal.element?.contains(getSelection()?.anchorNode ?? null)) getSelection()?.removeAllRanges();
    this.terminal.dispose();
  }
}
