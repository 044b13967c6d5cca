import type { Rect, Viewport } from "@xyflow/react";
import type { Grid } from "../api/types";
import { CELL, screenSize } from "../terminal/cell";

export type Size = Pick<Rect, "width" | "height">;

export const HEADER_HEIGHT = 36;
/** The narrowest in which a header is still usable, and the largest that the server takes. */
export const SMALLEST_GRID: Grid = { cols: 40, rows: 4 };
export const LARGEST_GRID: Grid = { cols: 500, rows: 200 };

export const ZOOM_STEPS = [0.1, 0.15, 0.25, 0.35, 0.5, 0.75, 1, 1.25, 1.5, 2];
export const MIN_ZOOM = Math.min(...ZOOM_STEPS);
export const MAX_ZOOM = Math.max(...ZOOM_STEPS);
/** Below this, text cannot be read and nodes become cards. Just under a half, which rounding must not cross. */
export const READABLE_ZOOM = 0.495;
/** Screen pixels left around what is brought into view. */
export const MARGIN = 24;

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
  // A step within 1% of the present zoom would look like no step.
  return direction === "in"
    ? (ZOOM_STEPS.find((step) => step > zoom * 1.01) ?? MAX_ZOOM)
    : (ZOOM_STEPS.findLast((step) => step < zoom * 0.99) ?? MIN_ZOOM);
}

export function isOnScreen(node: Rect, { x, y, zoom }: Viewport, pane: Size): boolean {
  const left = node.x * zoom + x;
  const top = node.y * zoom + y;
  return left < pane.width && top < pane.height && left + node.width * zoom > 0 && top + node.height * zoom > 0;
}

/** A viewport that shows all of a node at a readable size: the present one, if it does. */
export function viewportShowing(node: Rect, present: Viewport, pane: Size): Viewport {
  const fitting = Math.min((pane.width - 2 * MARGIN) / node.width, (pane.height - 2 * MARGIN) / node.height);
  const zoom = Math.max(0.5, Math.min(present.zoom < READABLE_ZOOM ? 1 : present.zoom, fitting));
  const left = node.x * zoom + present.x;
  const top = node.y * zoom + present.y;
  const isInside =
    left >= 0 && top >= 0 && left + node.width * zoom <= pane.width && top + node.height * zoom <= pane.height;
  if (zoom === present.zoom && isInside) return present;
  // Whole pixels keep text sharp. A node too large to fit shows its header.
  const centre = (start: number, length: number, room: number) =>
    Math.round(Math.max(MARGIN, (room - length * zoom) / 2) - start * zoom);
  return { x: centre(node.x, node.width, pane.width), y: centre(node.y, node.height, pane.height), zoom };
}
