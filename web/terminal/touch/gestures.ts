/** Touch gestures on a terminal. One finger pans and scrolls; a pinch or a double tap zooms; a tap is a click. */
import type { Point, TouchViewport } from "./TouchViewport";

/** A tap may wander this far. */
const SLOP_PIXELS = 8;
const DOUBLE_TAP = { ms: 300, pixels: 40 };

const distance = (a: Point, b: Point) => Math.hypot(a.x - b.x, a.y - b.y);
const between = (a: Point, b: Point) => ({ x: (a.x + b.x) / 2, y: (a.y + b.y) / 2 });
const pointOf = ({ clientX, clientY }: PointerEvent) => ({ x: clientX, y: clientY });

export function handleGestures(frame: HTMLElement, viewport: TouchViewport, signal: AbortSignal): void {
  const pointers = new Map<number, Point>();
  const momentum = new MomentumScroll();
  // A swipe keeps to the axis on which it began, or panning along a line would send arrow keys to a program.
  let gesture: "tap" | "x" | "y" | "pinch" = "tap";
  let isClick = true;
  let lastTap: (Point & { time: number }) | null = null;

  const along = ({ x, y }: Point) => (gesture === "x" ? { x, y: 0 } : { x: 0, y });

  function down(event: PointerEvent) {
    if (event.pointerType === "mouse" || (event.target as Element).closest(".find-bar")) return;
    if (event.isPrimary) pointers.clear();
    pointers.set(event.pointerId, pointOf(event));
    gesture = pointers.size > 1 ? "pinch" : "tap";
    isClick = !momentum.stop() && gesture === "tap";
  }

  function move(event: PointerEvent) {
    const [from, to] = [pointers.get(event.pointerId), pointOf(event)];
    if (!from || (gesture === "tap" && distance(from, to) < SLOP_PIXELS)) return;
    pointers.set(event.pointerId, to);
    isClick = false;
    const by = { x: from.x - to.x, y: from.y - to.y };
    if (gesture === "pinch") {
      const other = [...pointers.values()].find((each) => each !== to);
      if (!other || distance(from, other) === 0) return;
      viewport.zoomBy(distance(to, other) / distance(from, other), between(from, other));
      frame.scrollBy(by.x / 2, by.y / 2);
      return;
    }
    if (gesture === "tap") gesture = Math.abs(by.x) > Math.abs(by.y) ? "x" : "y";
    // A busy page gets several moves as one.
    for (const each of event.getCoalescedEvents?.() ?? [event]) momentum.track(along(pointOf(each)), each.timeStamp);
    viewport.move(along(by), to);
  }

  function up(event: PointerEvent) {
    if (!pointers.delete(event.pointerId) || event.type === "pointercancel") return;
    const [at, time, { interruptions }] = [pointOf(event), event.timeStamp, viewport];
    if (gesture === "x" || gesture === "y")
      momentum.start(time, (by) => viewport.interruptions === interruptions && viewport.move(by, at));
    if (!isClick) return;
    const isSecond = lastTap && time - lastTap.time < DOUBLE_TAP.ms && distance(lastTap, at) < DOUBLE_TAP.pixels;
    lastTap = isSecond ? null : { ...at, time };
    if (isSecond) viewport.toggleZoom(at);
    isClick = !isSecond;
  }

  /** Stops the browser's own click, and its invisible fling, which would swallow the next tap. */
  function keepFromBrowser(event: TouchEvent) {
    if (!isClick && event.cancelable && !(event.target as Element).closest(".find-bar")) event.preventDefault();
  }

  // A touch anywhere stops the momentum, whose arrow keys would otherwise mix with what is typed next.
  document.addEventListener("pointerdown", () => gesture !== "tap" && momentum.stop(), { signal });
  frame.addEventListener("pointerdown", down, { signal });
  frame.addEventListener("pointermove", move, { signal });
  frame.addEventListener("pointerup", up, { signal });
  frame.addEventListener("pointercancel", up, { signal });
  frame.addEventListener("touchmove", keepFromBrowser, { signal, passive: false });
  frame.addEventListener("touchend", keepFromBrowser, { signal });
  signal.addEventListener("abort", () => momentum.stop());
}

/** The speed at release is measured over this time, so a finger that has stopped gives no momentum. */
const RECENT_MS = 100;
/** The time in which the scroll loses two thirds of its speed. */
const DECAY_MS = 325;
/** In pixels a millisecond. */
const SPEED = { toStart: 0.3, toStop: 0.03, greatest: 6 };
/** After a longer gap between frames the tab was hidden, and nobody is waiting for the rest. */
const STALL_MS = 1000;

class MomentumScroll {
  private trail: (Point & { time: number })[] = [];
  private frame: number | null = null;

  track(point: Point, time: number): void {
    this.trail = [...this.trail.filter((each) => time - each.time <= RECENT_MS), { ...point, time }];
  }

  /** Continues the finger's movement until `move` returns false. */
  start(time: number, move: (by: Point) => boolean): void {
    const recent = this.trail.filter((each) => time - each.time <= RECENT_MS);
    const [first, last] = [recent[0], recent.at(-1)];
    if (!first || !last || first.time === last.time) return;
    const direction = { x: first.x - last.x, y: first.y - last.y };
    const length = Math.hypot(direction.x, direction.y);
    let speed = Math.min(length / (last.time - first.time), SPEED.greatest);
    let before = performance.now();

    const step = () => {
      const elapsed = performance.now() - before;
      before += elapsed;
      const slower = speed * Math.exp(-elapsed / DECAY_MS);
      const share = ((speed - slower) * DECAY_MS) / length;
      speed = slower;
      const goesOn =
        elapsed < STALL_MS && move({ x: direction.x * share, y: direction.y * share }) && speed > SPEED.toStop;
      this.frame = goesOn ? requestAnimationFrame(step) : null;
    };
    if (speed >= SPEED.toStart) this.frame = requestAnimationFrame(step);
  }

  stop(): boolean {
    const { frame } = this;
    if (frame !== null) cancelAnimationFrame(frame);
    this.frame = null;
    this.trail = [];
    return frame !== null;
  }
}
