/** Pure calculations of node sizes, boxes, viewports and snapping. */
import type { Rect, Viewport, XYPosition } from "@xyflow/react";
import type { CanvasNode, Grid } from "#core";
import { CELL, LARGEST_GRID, SMALLEST_GRID, screenSize } from "../../terminal/appearance";

export type Size = Pick<Rect, "width" | "height">;

const HEADER_HEIGHT = 36;

/** Every zoom here is relative to the user's font size. */
const ZOOM_STEPS = [0.1, 0.15, 0.25, 0.35, 0.5, 0.75, 1, 1.25, 1.5, 2];
export const MIN_ZOOM = Math.min(...ZOOM_STEPS);
export const MAX_ZOOM = Math.max(...ZOOM_STEPS);
/** Below this, text cannot be read and nodes become cards. Just under a half, which rounding must not cross. */
export const READABLE_ZOOM = 0.495;
/** The lowest zoom at which text is easy to read. */
export const COMFORTABLE_ZOOM = 0.745;
/** Screen pixels left around what is brought into view. */
export const MARGIN = 24;

/** The server puts the first node at the origin. */
const FIRST_VIEW = { x: MARGIN, y: MARGIN, zoom: 1 };

export const clamp = (value: number, least: number, most: number) => Math.min(Math.max(value, least), most);

export function nodeSize(grid: Grid): Size {
  const { width, height } = screenSize(grid);
  return { width, height: height + HEADER_HEIGHT };
}

/** The grid whose node is nearest to this size. */
export function gridFor({ width, height }: Size): Grid {
  const chrome = nodeSize({ cols: 0, rows: 0 });
  return {
    cols: Math.round((width - chrome.width) / CELL.width),
    rows: Math.round((height - chrome.height) / CELL.height),
  };
}

export function stepZoom(zoom: number, direction: "in" | "out"): number {
  // A step within 1% of the current zoom would look like no step.
  return direction === "in"
    ? (ZOOM_STEPS.find((step) => step > zoom * 1.01) ?? MAX_ZOOM)
    : (ZOOM_STEPS.findLast((step) => step < zoom * 0.99) ?? MIN_ZOOM);
}

/** The nearest size that a node of this kind can have. */
export function nearestValidSize(kind: string, size: Size): Size {
  if (kind !== "session") return { width: Math.max(size.width, 200), height: Math.max(size.height, 120) };
  const { cols, rows } = gridFor(size);
  return nodeSize({
    cols: clamp(cols, SMALLEST_GRID.cols, LARGEST_GRID.cols),
    rows: clamp(rows, SMALLEST_GRID.rows, LARGEST_GRID.rows),
  });
}

export function boxAround(boxes: Rect[]): Rect {
  const x = Math.min(...boxes.map((box) => box.x));
  const y = Math.min(...boxes.map((box) => box.y));
  const width = Math.max(...boxes.map((box) => box.x + box.width)) - x;
  return { x, y, width, height: Math.max(...boxes.map((box) => box.y + box.height)) - y };
}

export function overlaps(a: Rect, b: Rect): boolean {
  return a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;
}

export function encloses(a: Rect, b: Rect): boolean {
  return a.x <= b.x && a.y <= b.y && b.x + b.width <= a.x + a.width && b.y + b.height <= a.y + a.height;
}

export function centreOf({ x, y, width, height }: Rect): XYPosition {
  return { x: x + width / 2, y: y + height / 2 };
}

/** Finds the nearest box in a direction, preferring straight ahead. With a zero direction, the nearest of all. */
export function nearestInDirection<Box extends Rect>(
  from: XYPosition,
  direction: XYPosition,
  boxes: Box[],
): Box | undefined {
  const ranked = boxes.flatMap((box) => {
    const [x, y] = [centreOf(box).x - from.x, centreOf(box).y - from.y];
    const [ahead, aside] = [x * direction.x + y * direction.y, Math.abs(x * direction.y + y * direction.x)];
    return ahead > 0 || !(direction.x || direction.y)
      ? [{ box, cost: Math.hypot(x, y) * (1 + aside / (ahead || 1)) }]
      : [];
  });
  return ranked.sort((a, b) => a.cost - b.cost)[0]?.box;
}

/** Matches the server: a group contains groups that are wholly inside it, and other nodes whose centre is. */
export function groupContains(group: CanvasNode, node: CanvasNode): boolean {
  if (group.kind !== "group") return false;
  if (node.kind === "group") return encloses(group, node) && !encloses(node, group);
  return encloses(group, { ...centreOf(node), width: 0, height: 0 });
}

/** The part of the canvas that a viewport shows. */
export function areaOf({ x, y, zoom }: Viewport, pane: Size): Rect {
  return { x: -x / zoom, y: -y / zoom, width: pane.width / zoom, height: pane.height / zoom };
}

function zoomFitting(box: Size, pane: Size): number {
  return Math.min((pane.width - 2 * MARGIN) / box.width, (pane.height - 2 * MARGIN) / box.height);
}

/** Centres a box. One that is too large to fit shows its header. */
export function centredOn(box: Rect, zoom: number, pane: Size): Viewport {
  const centre = (start: number, length: number, room: number) =>
    Math.max(MARGIN, (room - length * zoom) / 2) - start * zoom;
  return { x: centre(box.x, box.width, pane.width), y: centre(box.y, box.height, pane.height), zoom };
}

export function viewportFitting(boxes: Rect[], pane: Size): Viewport {
  if (boxes.length === 0) return FIRST_VIEW;
  const whole = boxAround(boxes);
  return centredOn(whole, clamp(zoomFitting(whole, pane), MIN_ZOOM, 1), pane);
}

/** Returns a viewport that shows all of a node at a readable size: the current one, if it does. */
export function viewportShowing(node: Rect, present: Viewport, pane: Size, leastZoom = READABLE_ZOOM): Viewport {
  const zoom = Math.max(0.5, Math.min(present.zoom < leastZoom ? 1 : present.zoom, zoomFitting(node, pane)));
  return zoom === present.zoom && encloses(areaOf(present, pane), node) ? present : centredOn(node, zoom, pane);
}

export const SNAP_GRID = 20;
/** The room that the server leaves between nodes. */
const GAP = 40;

export type Axis = "x" | "y";
export const AXIS_LENGTH = { x: "width", y: "height" } as const;

/** One side of a box along an axis: 0 for its left or top, 1 for its right or bottom. */
export type BoxSide = 0 | 1;

/**
 * Returns how far to shift a box to align one of `sides` with a neighbour's edge (`guide`), or leave a gap to it. With
 * no neighbour within `tolerance`, it snaps to the grid.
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
