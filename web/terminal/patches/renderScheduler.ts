/**
 * Draws one unfocused terminal per frame, so that a frame costs the same however many of them stream. The focused
 * terminal draws at once. All output is still parsed as it arrives, so no program waits.
 */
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
  // A browser that can't keep up gets a frame's rest, for keys and panning.
  const isBehind = lastDrawAt !== null && now - lastDrawAt > LATE_FRAME_MS;
  const [draw] = isBehind ? [] : waiting;
  if (draw) waiting.delete(draw);
  lastDrawAt = draw && waiting.size > 0 ? now : null;
  schedule();
  draw?.();
}

/**
 * The terminal with the keyboard draws at once. The others take turns, one a frame, so that a frame costs the same
 * however many of them stream. Their output is still parsed as it arrives, and no program waits.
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
    // The program is half way through a frame of its own. xterm.js asks again at its end.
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
