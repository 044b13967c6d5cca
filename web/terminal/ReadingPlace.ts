/**
 * Keeps the text that the user has scrolled to, and the selection or find match, while the buffer is written anew: by a
 * resize, a snapshot or an agent's redraw. It does nothing for a terminal that shows its end and has no selection.
 */
import type { Terminal } from "@xterm/xterm";
import { type Anchor, BufferText } from "./anchors";
import { internalsOf } from "./patches/internals";
import type { StreamEvents } from "./stream";

/** The first text in view, and how many blank rows show above it. */
type Top = Anchor & { blankRows: number };

interface Place {
  /** Null while the view follows the output. */
  top: Top | null;
  selection: (Anchor & { length: number; isInView: boolean }) | null;
}

/** A program's redraw pauses for less than this. If the text is not back by then, the history was really cleared. */
const REDRAW_MS = 2000;
/** As many as there can be sessions. */
const MAX_SAVED = 500;

/** The places in terminals that are out of view, by session, oldest first. */
const saved = new Map<string, Place>();

export class ReadingPlace implements StreamEvents {
  /** The place to return to once its text is back. */
  private wanted: Place | null;
  private deadline = 0;
  private snapshot: "awaited" | "parsed" | "shown" = "awaited";
  /** Where the view was last put. Until the user moves it, the same anchor is used again, so that it can't drift. */
  private placed: { top: Top | null; row: number; isAtEnd: boolean } | null = null;
  /** The text that a redraw has brought so far. */
  private text: BufferText | null = null;
  private readonly waiting = new Set<() => void>();

  constructor(
    private readonly terminal: Terminal,
    private readonly session: string,
  ) {
    this.wanted = saved.get(session) ?? null;
    saved.delete(session);
    terminal.parser.registerEscHandler({ final: "c" }, () => this.beforeErase());
    terminal.parser.registerCsiHandler({ final: "J" }, ([part]) => part === 3 && this.beforeErase());
    terminal.onWriteParsed(() => this.afterWrite());
    internalsOf(terminal).coreService.onUserInput(() => {
      this.wanted = this.placed = null;
    });
  }

  beforeResize(): void {
    this.hold();
  }

  onSnapshotStart(): void {
    this.snapshot = "awaited";
  }

  onSnapshotEnd(): void {
    this.snapshot = "parsed";
    this.deadline = performance.now() + REDRAW_MS;
  }

  /** Calls `listener` once the terminal has its text and its place. Returns the function that cancels this. */
  whenLoaded(listener: () => void): () => void {
    if (this.snapshot === "shown") listener();
    else this.waiting.add(listener);
    return () => void this.waiting.delete(listener);
  }

  /** Remembers the place for the next terminal that shows this session. */
  save(): void {
    this.hold();
    if (this.wanted) saved.set(this.session, this.wanted);
    const [oldest] = saved.keys();
    if (oldest && saved.size > MAX_SAVED) saved.delete(oldest);
  }

  private beforeErase(): false {
    this.text = null;
    if (this.terminal.buffer.active.type === "alternate") return false;
    this.hold();
    // Otherwise the view would stay at the top while the text returns.
    internalsOf(this.terminal)._bufferService.isUserScrolling = false;
    return false;
  }

  private hold(): void {
    this.dropIfOutdated();
    this.wanted ??= this.capture();
    this.placed = this.text = null;
    this.deadline = performance.now() + REDRAW_MS;
  }

  /** Stops looking for the place once the redraw is over, or the user has scrolled since it was last put back. */
  private dropIfOutdated(): void {
    if (this.snapshot === "awaited") return;
    const { viewportY, baseY } = this.terminal.buffer.active;
    const hasScrolled =
      this.placed !== null && (this.placed.isAtEnd ? viewportY < baseY : viewportY !== this.placed.row);
    if (hasScrolled || performance.now() > this.deadline) this.wanted = null;
  }

  private capture(): Place | null {
    const { terminal, placed } = this;
    const buffer = terminal.buffer.active;
    const { viewportY, baseY } = buffer;
    const range = terminal.getSelectionPosition();
    const kept = placed?.row === viewportY ? placed.top : null;
    if (buffer.type === "alternate") return null;
    if (!range && (kept || viewportY === baseY)) return kept && { top: kept, selection: null };

    const text = new BufferText(buffer);
    const first = text.offsetOf({ x: 0, y: viewportY });
    const top = { ...text.anchorAt(first), blankRows: text.cellAt(first).y - viewportY };
    const [start, end] = range ? [text.offsetOf(range.start), text.offsetOf(range.end)] : [0, 0];
    const isInView = range !== undefined && range.end.y >= viewportY && range.start.y < viewportY + terminal.rows;
    return {
      top: kept ?? (viewportY < baseY ? top : null),
      selection: end > start ? { ...text.anchorAt(start), length: end - start, isInView } : null,
    };
  }

  private afterWrite(): void {
    if (this.wanted) this.dropIfOutdated();
    if (this.wanted && this.snapshot !== "awaited") this.restore(this.wanted);
    if (!this.wanted) this.text = null;
    if (this.snapshot !== "parsed") return;
    this.snapshot = "shown";
    for (const listener of this.waiting) listener();
    this.waiting.clear();
  }

  private restore({ top, selection }: Place): void {
    const { terminal } = this;
    const buffer = terminal.buffer.active;
    if (buffer.type === "alternate") return;
    const isFull = buffer.baseY === terminal.options.scrollback;
    this.text = this.text && !isFull ? this.text.readNewOutput() : new BufferText(buffer);
    const { text } = this;
    const [first, start] = [top && text.find(top), selection && text.find(selection)];
    // On a slow link, a redraw may take long to get as far as the place.
    if (top && !isFull && text.length < top.offset) this.deadline = performance.now() + REDRAW_MS;
    // With a full scrollback, text that is missing has left it, and the nearest that remains is the oldest.
    let row = top && first !== null ? text.cellAt(first).y - top.blankRows : top && isFull ? 0 : buffer.baseY;

    if (selection && start !== null) {
      const [from, to] = [text.cellAt(start), text.cellAt(start + selection.length - 1)];
      const width = buffer.getLine(to.y)?.getCell(to.x)?.getWidth() ?? 1;
      terminal.select(from.x, from.y, (to.y - from.y) * terminal.cols + to.x + width - from.x);
      row = Math.min(row, buffer.baseY);
      if (selection.isInView && (to.y < row || from.y >= row + terminal.rows)) row = from.y - (terminal.rows >> 1);
    }

    this.scrollTo(Math.max(0, Math.min(row, buffer.baseY)));
    this.placed = { top: first === null ? null : top, row: buffer.viewportY, isAtEnd: row >= buffer.baseY };
    // A redraw comes in pieces, and an early one may hold only a look-alike, or too little to scroll.
    const isSettled = (anchor: Anchor | null, found: number | null) =>
      !anchor || (found !== null && (this.snapshot === "parsed" || text.length >= anchor.offset + anchor.text.length));
    const canScroll = !top || row < buffer.baseY || this.snapshot === "parsed";
    if (isSettled(top, first) && isSettled(selection, start) && canScroll) this.wanted = null;
  }

  /** The public methods scroll relative to the scrollbar, which is out of date just after a resize. */
  private scrollTo(row: number): void {
    const { terminal } = this;
    const { _bufferService, _viewport } = internalsOf(terminal);
    _bufferService.scrollLines(row - terminal.buffer.active.viewportY);
    _bufferService.isUserScrolling = row < terminal.buffer.active.baseY;
    _viewport._sync(row);
    _viewport.scrollToLine(row, true);
    terminal.refresh(0, terminal.rows - 1);
  }
}
