/** Tests how the server's nodes become React Flow nodes. */
import { expect, test } from "vitest";
import type { CanvasNode } from "#core";
import { reconcileNodes } from "./Canvas";

const node = (id: string, changes: Partial<CanvasNode> = {}) =>
  ({ id, kind: "note", x: 0, y: 0, width: 100, height: 100, ...changes }) as CanvasNode;

test("only a node that has moved becomes a new object", () => {
  const nodes = reconcileNodes([], [node("a"), node("b")], null);
  expect(reconcileNodes(nodes, [node("a", { text: "typed" }), node("b")], null)).toBe(nodes);
  const [a, b] = reconcileNodes(nodes, [node("a", { x: 50 }), node("b")], null);
  expect([a?.position.x, b === nodes[1]]).toEqual([50, true]);
});

test("a group is behind its members, even while it is active", () => {
  const nodesById = [node("note"), node("inner", { kind: "group" }), node("outer", { kind: "group", width: 900 })];
  const nodes = reconcileNodes([], nodesById, "outer").sort((a, b) => Number(a.zIndex) - Number(b.zIndex));
  expect(nodes.map(({ id }) => id)).toEqual(["outer", "inner", "note"]);
});
