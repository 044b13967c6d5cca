/**
 * Connects an xterm.js terminal to a session. Keys and output pass to and from the socket without React. It uses the
 * DOM renderer, which stays sharp at every zoom and has no WebGL context to lose.
 */
import "@xterm/xterm/css/xterm.css";
import "./terminal.css";
import { Terminal } from "@xterm/xterm";
import type { Channel, ServerSocket, Session } from "#core";
import type { HeldKey } from "#core/ui";
import { terminalAppearance } from "./appearance";
import { handleClipboardWrites, handlePasteAndDrop, pasteText } from "./clipboard";
import { handleLinks } from "./hyperlinks";
import { handleKeys, type KeyOptions } from "./keyboard";
import { emulatorOptions, matchHostEmulator } from "./patches/emulation";
import { correctPointerForScale } from "./patches/pointerScale";
import { moveScrollbarOncePerWrite, openWithSharedStyles, scheduleRendering } from "./patches/rendering";
import { applyEmulatorWidths } from "./patches/unicode";
import { ReadingPlace } from "./ReadingPlace";
import { createViewer, watchForQueries } from "./stream";

const encoder = new TextEncoder();

export class TerminalClient {
  readonly terminal: Terminal;
  readonly place: ReadingPlace;
  /** Removes our DOM listeners. Those on the terminal end with it. */
  private readonly listeners = new AbortController();
  private channel: Channel | null = null;
  private onOutput: ((length: number) => void) | null = null;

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
    this.place = new ReadingPlace(terminal, session.id);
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
    const viewer = createViewer(this.terminal, this.place);
    const classes = this.terminal.element?.classList;
    classes?.add("outdated");
    this.channel = socket.attach(this.session.id, {
      ...viewer,
      write: (bytes, processed) => {
        classes?.toggle("outdated", false);
        viewer.write(bytes, processed);
        this.onOutput?.(bytes.length);
      },
    });
    return () => {
      this.channel?.detach();
      this.channel = null;
    };
  }

  /** Calls `listener` when more than `bytes` of output have arrived. Returns the function that cancels this. */
  afterOutput(bytes: number, listener: () => void): () => void {
    let received = 0;
    this.onOutput = (length) => {
      received += length;
      if (received > bytes) listener();
    };
    return () => {
      this.onOutput = null;
    };
  }

  /** Sends keys as if they were typed now. */
  replay(keys: HeldKey[]): void {
    for (const each of keys) {
      if (!("text" in each)) this.terminal.textarea?.dispatchEvent(new KeyboardEvent("keydown", each));
      else if (each.isPasted) pasteText(this.terminal, each.text);
      else this.terminal.input(each.text);
    }
  }

  /** Calls `listener` once, when output next leaves text on the screen. Returns the function that cancels this. */
  onceDrawn(listener: () => void): () => void {
    const { terminal } = this;
    const subscription = terminal.onWriteParsed(() => {
      const buffer = terminal.buffer.active;
      const rows = Array.from({ length: terminal.rows }, (_, row) => buffer.getLine(buffer.baseY + row));
      if (!rows.some((row) => row?.translateToString().trim())) return;
      subscription.dispose();
      listener();
    });
    return () => subscription.dispose();
  }

  dispose(): void {
    this.place.save();
    this.listeners.abort();
    // The browser would search the whole canvas for a detached caret, in every frame.
    if (this.terminal.element?.contains(getSelection()?.anchorNode ?? null)) getSelection()?.removeAllRanges();
    this.terminal.dispose();
  }
}
