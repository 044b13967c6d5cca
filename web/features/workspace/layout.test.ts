/** Tests where a workspace's tabs go. */
import type { WorkspaceNode } from "react-resizable-panels";
import { expect, test } from "vitest";
import { arrange, type Tab, type TabKind } from "./layout";

const KINDS: Record<string, TabKind> = { a: "agent", d: "tool", s: "shell" };
const tabs = (...ids: string[]): Tab[] => ids.map((id) => ({ id, data: KINDS[id.charAt(0)] as TabKind }));

function sketch(node: WorkspaceNode<TabKind>): string {
  if (node.type === "tabset") return node.tabs.map(({ id }) => id).join("+");
  return `(${node.children.map(sketch).join(node.orientation === "horizontal" ? " | " : " / ")})`;
}

test.each([
  [["a1", "a2", "d", "s1", "s2"], "(a1+a2 | (d / s1+s2))"],
  [["d", "s1"], "(s1 | d)"],
  [["a1", "s1"], "(a1 | s1)"],
  [["d"], "d"],
  [[], ""],
])("%s start as %s", (ids, expected) => {
  expect(sketch(arrange(undefined, tabs(...ids)).root)).toBe(expected);
});

test("tabs stay where the user put them, while others come and go", () => {
  const pane = (size: number, ...ids: string[]) => ({ type: "tabset", size, tabs: tabs(...ids) });
  const root = { type: "split", orientation: "vertical", children: [pane(70, "d", "a1"), pane(30, "s1")] };
  const after = arrange({ version: 1, root }, tabs("a1", "a2", "d", "s1"));
  expect(sketch(after.root)).toBe("(d+a1+a2 / s1)");
  expect(after.root).toMatchObject({ children: [{ size: 70 }, { size: 30 }] });
  expect(sketch(arrange(after, tabs("a2", "d")).root)).toBe("d+a2");
});

test.each([null, "text", { version: 1, root: 3 }])("a stored layout of %s is ignored", (stored) => {
  expect(sketch(arrange(stored, tabs("a1", "d")).root)).toBe("(a1 | d)");
});
