/** Tests the route of a link between two nodes. */
import { expect, test } from "vitest";
import { routeBetween } from "./Edges";

const box = (x: number, y: number) => ({ x, y, width: 200, height: 100 });

test("an edge runs from border to border, and its opposite lies apart from it", () => {
  expect(routeBetween(box(0, 0), box(240, 0), 10)).toMatchObject({ from: { x: 200, y: 60 }, to: { x: 240, y: 60 } });
  expect(routeBetween(box(240, 0), box(0, 0), 10)).toMatchObject({ from: { x: 240, y: 40 }, to: { x: 200, y: 40 } });
});

test("an edge can end at a bare point", () => {
  const route = routeBetween(box(0, 0), { x: 100, y: 300, width: 0, height: 0 }, 0);
  expect(route).toMatchObject({ from: { x: 100, y: 100 }, to: { x: 100, y: 300 } });
});

test("overlapping nodes have no edge", () => {
  expect(routeBetween(box(0, 0), box(50, 20), 10)).toBeNull();
  expect(routeBetween(box(0, 0), box(0, 0), 10)).toBeNull();
});
