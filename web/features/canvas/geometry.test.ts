/** Tests the canvas's sizes, snapping and zoom. */
import { expect, test } from "vitest";
import { areaOf, gridFor, nodeSize, overlaps, READABLE_ZOOM, snap, stepZoom, viewportShowing } from "./geometry";

const pane = { width: 1200, height: 900 };
const node = { x: 100, y: 100, width: 800, height: 600 };

test("a node fits the room that the server leaves for it", () => {
  const { width, height } = nodeSize({ cols: 100, rows: 30 });
  expect(width).toBeLessThanOrEqual(100 * 8 + 24);
  expect(height).toBeLessThanOrEqual(30 * 18 + 72);
});

test("a size snaps to the nearest grid", () => {
  const { width, height } = nodeSize({ cols: 80, rows: 24 });
  expect(gridFor({ width: width + 3, height: height + 10 })).toEqual({ cols: 80, rows: 25 });
});

test("zoom moves to the next step and stops at the ends", () => {
  expect([stepZoom(0.6, "in"), stepZoom(0.6, "out"), stepZoom(0.999, "in")]).toEqual([0.75, 0.5, 1.25]);
  expect([stepZoom(2, "in"), stepZoom(0.1, "out")]).toEqual([2, 0.1]);
});

test("a node is on screen while any of it shows", () => {
  expect(overlaps(node, areaOf({ x: -449, y: 0, zoom: 0.5 }, pane))).toBe(true);
  expect(overlaps(node, areaOf({ x: -450, y: 0, zoom: 0.5 }, pane))).toBe(false);
});

test("the view stays put for a node that is already readable", () => {
  const present = { x: 10, y: 20, zoom: 0.75 };
  expect(viewportShowing(node, present, pane)).toBe(present);
});

test("a card is centred at full size", () => {
  expect(viewportShowing(node, { x: 0, y: 0, zoom: 0.2 }, pane)).toEqual({ x: 100, y: 50, zoom: 1 });
});

test("a node too large to fit stays readable and shows its header", () => {
  const { y, zoom } = viewportShowing({ ...node, y: 0, height: 3600 }, { x: 0, y: 0, zoom: 1 }, pane);
  expect(zoom).toBeGreaterThan(READABLE_ZOOM);
  expect(y).toBeGreaterThan(0);
});

const neighbour = { x: 3, y: 0, width: 500, height: 100 };
const snapped = (x: number) => snap({ x, y: 0, width: 200, height: 100 }, "x", [0, 1], [neighbour], 8);

test("a box aligns with a neighbour's edge, or keeps a gap from it", () => {
  expect(snapped(8)).toEqual({ shift: -5, guide: 3 });
  expect(snapped(300)).toEqual({ shift: 3, guide: 503 });
  expect(snapped(540)).toEqual({ shift: 3, guide: 503 });
  expect(snapped(-240)).toEqual({ shift: 3, guide: 3 });
});

test("away from neighbours it goes to the grid", () => {
  expect(snapped(113)).toEqual({ shift: 7 });
});
