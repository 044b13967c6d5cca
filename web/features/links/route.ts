/** Computes the line of an edge between two boxes. */
import type { Rect, XYPosition } from "@xyflow/react";
import { centreOf } from "../canvas/geometry";

export interface EdgeRoute {
  from: XYPosition;
  to: XYPosition;
  /** Of length 1, from `from` towards `to`. */
  heading: XYPosition;
}

export function movedAlong({ x, y }: XYPosition, heading: XYPosition, length: number): XYPosition {
  return { x: x + heading.x * length, y: y + heading.y * length };
}

/**
 * A straight line from border to border, `aside` to the right of the one between the middles, so that two links in
 * opposite directions lie apart. Null if the two overlap there.
 */
export function routeBetween(source: Rect, target: Rect, aside: number): EdgeRoute | null {
  const [start, end] = [centreOf(source), centreOf(target)];
  const distance = Math.hypot(end.x - start.x, end.y - start.y);
  const heading = { x: (end.x - start.x) / distance, y: (end.y - start.y) / distance };
  const origin = movedAlong(start, { x: -heading.y, y: heading.x }, aside);
  const [leaves, enters] = [crossings(source, origin, heading).out, crossings(target, origin, heading).into];
  return leaves < enters
    ? { from: movedAlong(origin, heading, leaves), to: movedAlong(origin, heading, enters), heading }
    : null;
}

/** How far along a line it passes into a box, and out of it. */
function crossings(box: Rect, origin: XYPosition, heading: XYPosition) {
  const along = (axis: "x" | "y", size: number) =>
    heading[axis] === 0
      ? [-Infinity, Infinity]
      : [0, size].map((offset) => (box[axis] + offset - origin[axis]) / heading[axis]);
  const spans = [along("x", box.width), along("y", box.height)];
  return {
    into: Math.max(...spans.map((span) => Math.min(...span))),
    out: Math.min(...spans.map((span) => Math.max(...span))),
  };
}
