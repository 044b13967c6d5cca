/** Pans, zooms and scrolls a terminal on a touch screen. It changes the DOM directly, so a gesture renders nothing. */
import type { Terminal } from "@xterm/xterm";
import { CELL, PADDING } from "../appearance";
import { sequenceOf } from "../keySequences";

/** As a multiple of the size at which text is readable. */
const MAX_ZOOM = 2;

export interface ViewState {
  /** The direction of the zoom button. Null if the whole width is already readable. */
  zoom: "in" | "out" | null;
  isInHistory: boolean;
}

export class TouchViewport {
  /** Counts events that must stop a momentum scroll, such as the program's exit. */
  interruptions = 0;
  private width = 1;
  private readable = 1;
  /** Null while the whole width shows. */
  private zoomed: number | null = null;
  /** Whether it keeps the last line in view when the frame is too short for all, as above a keyboard. */
  private isFollowing = true;
  private spareLines = 0;
  private viewState?: ViewState;

  constructor(
    private readonly frame: HTMLElement,
    private readonly terminal: Terminal,
    private readonly onChange: (viewState: ViewState) => void,
    signal: AbortSignal,
  ) {
    const resizes = new ResizeObserver(() => this.draw());
    resizes.observe(frame);
    const subscriptions = [
      terminal.onRender(() => this.follow()),
      terminal.onScroll(() => this.report()),
      terminal.buffer.onBufferChange(() => this.interruptions++),
    ];
    signal.addEventListener("abort", () => {
      resizes.disconnect();
      for (const each of subscriptions) each.dispose();
    });
  }

  /** Resets the view for a terminal that is `width` pixels wide, and readable at the scale `readable`. */
  show(width: number, readable: number): void {
    Object.assign(this, { width, readable, zoomed: null, isFollowing: true });
    this.draw();
  }

  /** Pans as far as the terminal's edge, and scrolls it from there. Returns whether there is further to go. */
  move(by: Point, at: Point): boolean {
    const { frame, terminal } = this;
    const { scrollLeft, scrollTop } = frame;
    const panned = Math.min(Math.max(by.y, -scrollTop), Math.max(0, this.end - scrollTop));
    frame.scrollTo(scrollLeft + by.x, scrollTop + panned);
    if (by.y) this.isFollowing = frame.scrollTop >= this.end - 1;
    this.spareLines = scrollTerminal(terminal, this.spareLines + (by.y - panned) / (CELL.height * this.scale), at);

    const { viewportY, baseY } = terminal.buffer.active;
    const canScroll = scrollerOf(terminal) !== "history" || (by.y < 0 ? viewportY > 0 : viewportY < baseY);
    return frame.scrollLeft !== scrollLeft || panned !== 0 || (by.y !== 0 && canScroll);
  }

  /** Zooms about the point `at`. */
  zoomBy(factor: number, at: Point): void {
    const { frame, scale: before } = this;
    const { left, top } = frame.getBoundingClientRect();
    const [x, y] = [at.x - left, at.y - top];
    const spot = { x: (frame.scrollLeft + x) / before, y: (frame.scrollTop + y) / before };
    const wanted = Math.min(before * factor, this.readable * MAX_ZOOM);
    this.zoomed = wanted > this.whole ? wanted : null;
    this.isFollowing = false;
    this.draw();
    frame.scrollTo(spot.x * this.scale - x, spot.y * this.scale - y);
    this.isFollowing = frame.scrollTop >= this.end - 1;
  }

  /** Toggles between the whole width and a readable size. Without `at`, it goes to the start of the last lines. */
  toggleZoom(at?: Point): void {
    const scale = this.zoomed ? null : this.readable;
    if (scale && at) this.zoomBy(scale / this.scale, at);
    else {
      this.zoomed = scale;
      this.isFollowing = true;
      this.draw();
    }
  }

  goToEnd(): void {
    this.interruptions++;
    this.isFollowing = true;
    this.terminal.scrollToBottom();
  }

  private get whole(): number {
    return Math.min(this.readable, this.frame.clientWidth / this.width);
  }

  private get scale(): number {
    return Math.max(this.whole, this.zoomed ?? 0);
  }

  /** How far down the frame has to pan to show the cursor and the last line with text. */
  private get end(): number {
    const buffer = this.terminal.buffer.active;
    let row = this.terminal.rows - 1;
    while (
      row > buffer.cursorY &&
      !buffer
        .getLine(buffer.viewportY + row)
        ?.translateToString(true)
        .trim()
    )
      row--;
    return Math.max(0, Math.floor(((row + 1) * CELL.height + 2 * PADDING.y) * this.scale - this.frame.clientHeight));
  }

  private draw(): void {
    this.frame.style.setProperty("--scale", String(this.scale));
    this.follow();
  }

  private follow(): void {
    if (this.isFollowing) this.frame.scrollTop = this.end;
    this.report();
  }

  private report(): void {
    const { viewportY, baseY } = this.terminal.buffer.active;
    const zoom = this.zoomed ? "out" : this.whole < 0.95 * this.readable ? "in" : null;
    const isInHistory = viewportY < baseY;
    if (zoom === this.viewState?.zoom && isInHistory === this.viewState.isInHistory) return;
    this.viewState = { zoom, isInHistory };
    this.onChange(this.viewState);
  }
}

/** Programs move by one to three lines for a notch. */
const LINES_PER_NOTCH = 2;

export interface Point {
  x: number;
  y: number;
}

/** Returns how to scroll: with wheel events or arrow keys for the program, or in the terminal's history. */
function scrollerOf(terminal: Terminal): "wheel" | "arrows" | "history" {
  // The oldest mouse mode reports only clicks.
  if (!["none", "x10"].includes(terminal.modes.mouseTrackingMode)) return "wheel";
  return terminal.buffer.active.type === "alternate" ? "arrows" : "history";
}

/** Scrolls by whole steps, towards the end if `lines` is positive. Returns the lines that are left over. */
function scrollTerminal(terminal: Terminal, lines: number, at: Point): number {
  const scroller = scrollerOf(terminal);
  const step = scroller === "wheel" ? LINES_PER_NOTCH : 1;
  const steps = Math.trunc(lines / step);
  if (scroller === "history") terminal.scrollLines(steps);
  else if (scroller === "wheel") for (let done = 0; done < Math.abs(steps); done++) turnWheel(terminal, steps, at);
  else if (steps) terminal.input(sequenceOf(steps > 0 ? "down" : "up", terminal.modes).repeat(Math.abs(steps)));
  return lines - steps * step;
}

/** Dispatches a wheel event, which xterm.js encodes as the program has asked. */
function turnWheel(terminal: Terminal, direction: number, { x, y }: Point): void {
  const notch = { deltaY: Math.sign(direction), deltaMode: WheelEvent.DOM_DELTA_LINE, clientX: x, clientY: y };
  terminal.element?.dispatchEvent(new WheelEvent("wheel", { ...notch, cancelable: true }));
}
