/** Places a workspace's tabs in its panes, and remembers each checkout's layout. */
import {
  normalizeWorkspaceModel,
  type TabNode,
  type TabsetNode,
  type WorkspaceModel,
  type WorkspaceNode,
  type WorkspaceNodeInput,
} from "react-resizable-panels";
import { readStored, writeStored } from "#core";

/** A new tab joins the others of its kind. A tool is any tab that is not a session, such as the diff. */
export type TabKind = "agent" | "tool" | "shell";
export type Tab = TabNode<TabKind>;
export type Layout = WorkspaceModel<TabKind>;
type Node = WorkspaceNodeInput<TabKind>;

const EMPTY: Layout = { version: 1, root: { type: "tabset", id: "first", tabs: [] } };
/** The share of the height that the diff keeps above the first shell. */
const TOOL_PERCENT = 62;
const MAX_LAYOUTS = 100;

export function panesOf(node: WorkspaceNode<TabKind>): TabsetNode<TabKind>[] {
  return node.type === "tabset" ? [node] : node.children.flatMap(panesOf);
}

export const tabsOf = ({ root }: Layout) => panesOf(root).flatMap(({ tabs }) => tabs);

/** Returns a layout with exactly these tabs. Those that `before` has stay where they are. */
export function arrange(before: unknown, tabs: Tab[]): Layout {
  const mapTab = ({ id }: Tab) => tabs.find((each) => each.id === id) ?? null;
  const kept = normalizeWorkspaceModel<TabKind>(before, { mapTab }) ?? EMPTY;
  const missing = tabs.filter(({ id }) => !tabsOf(kept).some((each) => each.id === id));
  const add = (layout: Layout, tab: Tab) =>
    normalizeWorkspaceModel<TabKind>({ ...layout, root: withTab(layout.root, tab) }) ?? layout;
  return missing.reduce(add, kept);
}

/** Agents start on the left, tools on the right, and shells below the tools. */
function withTab(root: WorkspaceNode<TabKind>, tab: Tab): Node {
  const panes = panesOf(root);
  const paneOf = (kind: TabKind) => panes.find(({ tabs }) => tabs.some(({ data }) => data === kind));
  const home = paneOf(tab.data) ?? panes.find(({ tabs }) => tabs.length === 0);
  if (home) return replaced(root, home, { ...home, tabs: [...home.tabs, tab] });

  const [added, tools] = [{ type: "tabset", tabs: [tab] } satisfies Node, paneOf("tool")];
  if (tab.data === "shell" && tools && paneOf("agent")) {
    const children = [{ ...tools, size: TOOL_PERCENT }, added];
    return replaced(root, tools, { type: "split", orientation: "vertical", size: tools.size, children });
  }
  const isFirst = tab.data === "agent" || (tab.data === "shell" && !paneOf("agent"));
  const rest = { ...root, size: undefined };
  return { type: "split", orientation: "horizontal", children: isFirst ? [added, rest] : [rest, added] };
}

function replaced(node: WorkspaceNode<TabKind>, old: TabsetNode<TabKind>, replacement: Node): Node {
  if (node === old) return replacement;
  if (node.type === "tabset") return node;
  return { ...node, children: node.children.map((child) => replaced(child, old, replacement)) };
}

/** Each checkout's key and layout, the latest first. */
const storedLayouts = () => readStored("layouts", Array.isArray)?.filter(Array.isArray) ?? [];

export const storedLayout = (key: string): unknown => storedLayouts().find(([each]) => each === key)?.[1];

export function storeLayout(key: string, layout: Layout): void {
  writeStored("layouts", [[key, layout], ...storedLayouts().filter(([each]) => each !== key)].slice(0, MAX_LAYOUTS));
}
