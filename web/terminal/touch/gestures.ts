/** Touch gestures on a terminal. One finger pans and scrolls; a pinch or a double tap zooms; a tap is a click. */

import { MomentumScroll } from "./MomentumScroll";
import type { Point, TouchViewport } from "./TouchViewport";

/** A tap may wander this far. */
const SLOP_PIXELS = 8;
const DOUBLE_TAP = { ms: 300, pixels: 40 };

const distance = (a: Point, b: Point) => Math.hypot(a.x - b.x, a.y - b.y);
const between = (a: Point, b: Point) => ({ x: (a.x + b.x) / 2, y: (a.y + b.y) / 2 });
const pointOf = ({ clientX, clientY }: PointerEvent) => ({ x: clientX, y: clientY });

/** One finger pans and scrolls, two zoom, and so does a double tap. A single tap is left to the terminal, as a click. */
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

  /** The browser must make no click of it, and no unseen fling of its own, which would swallow the next tap. */
  function keepFromBrowser(event: TouchEvent) {
    if (!isClick && event.cancelable && !(event.target as Element).closest(".find-bar")) event.preventDefault();
  }

  // A touch anywhere ends a glide, whose arrow keys would otherwise mingle with what is typed next.
  document.addEventListener("pointerdown", () => gesture !== "tap" && momentum.stop(), { signal });
  frame.addEventListener("pointerdown", down, { signal });
  frame.addEventListener("pointermove", move, { signal });
  frame.addEventListener("pointerup", up, { signal });
  frame.addEventListener("pointercancel", up, { signal });
  frame.addEventListener("touchmove", keepFromBrowser, { signal, passive: false });
  frame.addEventListener("touchend", keepFromBrowser, { signal });
  signal.addEventListener("abort", () => momentum.stop());
}
