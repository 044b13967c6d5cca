/** Patches how xterm.js renders, so that many terminals can stream at once without stalling the page. */
import type { Terminal } from "@xterm/xterm";
import { internalsOf } from "./internals";

const LATE_FRAME_MS = 25;

/** Terminals with something to draw, the longest wait first. */
const waiting = new Set<() => void>();
let isScheduled = false;
let lastDrawAt: number | null = null;

function schedule(): void {
  if (isScheduled || waiting.size === 0) return;
  isScheduled = true;
  requestAnimationFrame(drawNext);
}

function drawNext(now: number): void {
  isScheduled = false;
  // If the browser is behind, skip a frame, to leave time for keys and panning.
  const isBehind = lastDrawAt !== null && now - lastDrawAt > LATE_FRAME_MS;
  const [draw] = isBehind ? [] : waiting;
  if (draw) waiting.delete(draw);
  lastDrawAt = draw && waiting.size > 0 ? now : null;
  schedule();
  draw?.();
}

/**
 * Draws the focused terminal at once, and one other per frame, so that a frame costs the same however many stream.
 * Output is still parsed as it arrives, so no program waits.
 */
export function scheduleRendering(terminal: Terminal, signal: AbortSignal): void {
  const renderer = internalsOf(terminal)._renderService._renderer.value;
  const renderRows = renderer.renderRows.bind(renderer);
  let stale: { first: number; last: number } | null = null;

  function draw() {
    if (stale) renderRows(stale.first, Math.min(stale.last, terminal.rows - 1));
    stale = null;
  }

  function drawUnlessSynchronized() {
    // The program is halfway through a synchronized update. xterm.js asks again at its end.
    if (!terminal.modes.synchronizedOutputMode) draw();
  }

  renderer.renderRows = (first, last) => {
    stale = { first: Math.min(first, stale?.first ?? first), last: Math.max(last, stale?.last ?? last) };
    if (document.activeElement === terminal.textarea) return draw();
    waiting.add(drawUnlessSynchronized);
    schedule();
  };
  signal.addEventListener("abort", () => waiting.delete(drawUnlessSynchronized));
}

/** Moves the scrollbar once per write. xterm.js does so for every line, which takes longer than parsing it. */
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

const SHARED_CLASS = "xterm-shared";
const MAX_WIDTHS = 20_000;
const sharedStyle = document.createElement("style");
const widths = new Map<string, number>();
// Parts of the font, such as box lines, load when first shown, after their fallbacks were measured.
document.fonts.addEventListener("loadingdone", () => widths.clear());

/**
 * Opens a terminal with shared style rules and character widths. xterm.js gives each its own 800 rules and width
 * table. Making those lays out the whole page dozens of times, which stalls a pan as terminals come into view.
 */
export function openWithSharedStyles(parent: HTMLElement, terminal: Terminal, signal: AbortSignal): void {
  const outside = document.createElement("div");
  terminal.open(outside);
  shareStyles(terminal);
  parent.append(...outside.children);
  shareWidths(terminal, signal);
}

/** A terminal has rules of its own only while its program has changed the colours. */
function shareStyles(terminal: Terminal): void {
  const { element, screenElement, _renderService, _themeService } = internalsOf(terminal);
  const number = _renderService._renderer.value._terminalClass;
  const styles = [...screenElement.querySelectorAll("style")];
  const rules = () =>
    styles
      .map(({ textContent }) => textContent)
      .join("")
      .replaceAll(`xterm-dom-renderer-owner-${number}`, SHARED_CLASS)
      .replaceAll(/(blink_[a-z]+)_\d+/g, "$1");

  function choose() {
    const isUsual = element.classList.toggle(SHARED_CLASS, rules() === sharedStyle.textContent);
    if (isUsual) for (const style of styles) style.remove();
    else screenElement.append(...styles);
  }

  if (!sharedStyle.isConnected) {
    sharedStyle.textContent = rules();
    document.body.append(sharedStyle);
  }
  choose();
  _themeService.onChangeColors(choose);
}

function shareWidths(terminal: Terminal, signal: AbortSignal): void {
  const renderer = internalsOf(terminal)._renderService._renderer.value;
  const measure = renderer._widthCache._measure.bind(renderer._widthCache);
  renderer._widthCache._measure = (text, variant) => {
    if (widths.size > MAX_WIDTHS) widths.clear();
    // A hidden terminal measures 0, so that is never reused.
    const width = widths.get(variant + text) || measure(text, variant);
    widths.set(variant + text, width);
    return width;
  };
  function remeasure() {
    renderer.handleCharSizeChanged();
    terminal.refresh(0, terminal.rows - 1);
  }
  remeasure();
  document.fonts.addEventListener("loadingdone", remeasure, { signal });
}
