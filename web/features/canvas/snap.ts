/** Snaps a box to its neighbours' edges or to the grid. */
import type { Rect } from "@xyflow/react";

export const SNAP_GRID = 20;
/** The room that the server leaves between nodes. */
const GAP = 40;

export type Axis = "x" | "y";
export const AXIS_LENGTH = { x: "width", y: "height" } as const;

/** One side of a box along an axis: 0 for its left or top, 1 for its right or bottom. */
export type BoxSide = 0 | 1;

/**
 * How far to shift a box so that one of `sides` is in line with a neighbour's, or a gap away from it. With no
 * neighbour in `reach`, it goes to the grid. `guide` is the neighbour's edge.
 */
export function snap(box: Rect, axis: Axis, sides: BoxSide[], neighbours: Rect[], tolerance: number) {
  const edgeOf = (each: Rect, side: number) => each[axis] + side * each[AXIS_LENGTH[axis]];
  const first = edgeOf(box, sides[0] ?? 0);
  let best: { shift: number; guide?: number } = { shift: Math.round(first / SNAP_GRID) * SNAP_GRID - first };
  let nearest = tolerance;
  for (const neighbour of neighbours)
    for (const side of sides)
      for (const theirs of [0, 1]) {
        const guide = edgeOf(neighbour, theirs);
        const shift = guide + (theirs - side) * GAP - edgeOf(box, side);
        if (Math.abs(shift) < nearest) [best, nearest] = [{ shift, guide }, Math.abs(shift)];
      }
  return best;
}
