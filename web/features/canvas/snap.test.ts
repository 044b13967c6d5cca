import { expect, test } from "vitest";
import { snap } from "./snap";

const neighbour = { x: 3, y: 0, width: 500, height: 100 };
const snapped = (x: number) => snap({ x, y: 0, width: 200, height: 100 }, "x", [0, 1], [neighbour], 8);

test("a box comes in line with a neighbour's edge, or keeps a gap from it", () => {
  expect(snapped(8)).toEqual({ shift: -5, guide: 3 });
  expect(snapped(300)).toEqual({ shift: 3, guide: 503 });
  expect(snapped(540)).toEqual({ shift: 3, guide: 503 });
  expect(snapped(-240)).toEqual({ shift: 3, guide: 3 });
});

test("away from neighbours it goes to the grid", () => {
  expect(snapped(113)).toEqual({ shift: 7 });
});
