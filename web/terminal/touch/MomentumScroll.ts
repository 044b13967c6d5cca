/** Keeps a swipe scrolling after the finger lifts. */
import type { Point } from "./TouchViewport";

/** The speed at release is that of this last stretch, so a finger that has come to rest starts no glide. */
const RECENT_MS = 100;
/** The time in which a glide loses two thirds of its speed. */
const DECAY_MS = 325;
/** In pixels a millisecond. */
const SPEED = { toStart: 0.3, toStop: 0.03, greatest: 6 };
/** After a longer gap between frames the tab was hidden, and nobody is waiting for the rest. */
const STALL_MS = 1000;

/** The momentum of a swipe. */
export class MomentumScroll {
  private trail: (Point & { time: number })[] = [];
  private frame: number | null = null;

  track(point: Point, time: number): void {
    this.trail = [...this.trail.filter((each) => time - each.time <= RECENT_MS), { ...point, time }];
  }

  /** Goes on as the finger went, until `move` returns false. */
  start(time: number, move: (by: Point) => boolean): void {
    const recent = this.trail.filter((each) => time - each.time <= RECENT_MS);
    const [first, last] = [recent[0], recent.at(-1)];
    if (!first || !last || first.time === last.time) return;
    const way = { x: first.x - last.x, y: first.y - last.y };
    const length = Math.hypot(way.x, way.y);
    let speed = Math.min(length / (last.time - first.time), SPEED.greatest);
    let before = performance.now();

    const step = () => {
      const elapsed = performance.now() - before;
      before += elapsed;
      const slower = speed * Math.exp(-elapsed / DECAY_MS);
      const share = ((speed - slower) * DECAY_MS) / length;
      speed = slower;
      const goesOn = elapsed < STALL_MS && move({ x: way.x * share, y: way.y * share }) && speed > SPEED.toStop;
      this.frame = goesOn ? requestAnimationFrame(step) : null;
    };
    if (speed >= SPEED.toStart) this.frame = requestAnimationFrame(step);
  }

  /** Returns whether it was moving. */
  stop(): boolean {
    const { frame } = this;
    if (frame !== null) cancelAnimationFrame(frame);
    this.frame = null;
    this.trail = [];
    return frame !== null;
  }
}
