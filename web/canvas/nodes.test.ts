import { expect, test } from "vitest";
import type { Session } from "../api/types";
import { reconcileNodes } from "./nodes";

function workspace(x: number, title = "shell") {
  return {
    sessions: { a: { id: "a", title, cols: 80, rows: 24 } as Session },
    placements: { a: { id: "a", x, y: 0 } },
  };
}

test("a change that moves nothing keeps the same nodes", () => {
  const nodes = reconcileNodes([], workspace(0), null);
  expect(reconcileNodes(nodes, workspace(0, "renamed"), null)).toBe(nodes);
});

test("another tab's move is followed, but not in the middle of a drag", () => {
  const nodes = reconcileNodes([], workspace(0), null);
  const dragged = nodes.map((node) => ({ ...node, dragging: true }));
  expect(reconcileNodes(nodes, workspace(50), null)[0]?.position.x).toBe(50);
  expect(reconcileNodes(dragged, workspace(50), null)[0]?.position.x).toBe(0);
});
