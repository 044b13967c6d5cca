/** A workspace's resizable panes. Their tabs can be dragged to another pane, or to an edge to split one. */
import { memo, useContext, useEffect, useLayoutEffect, useMemo, useState } from "react";
import { Separator, useWorkspaceCallbackRef, Workspace, type WorkspaceImperativeHandle } from "react-resizable-panels";
import { activate, isText, readTabStored, useFocus, useRegistry } from "#core";
import { IsShownContext } from "#core/ui";
import { useCatalog } from "../agents/catalog";
import { findSession, runsShell } from "../sessions/sessions";
import { arrange, panesOf, storedLayout, storeLayout, type Tab, type TabKind, tabsOf } from "./layout";
import { useWantedTab } from "./navigation";
import { keyOf, type Place } from "./places";
import { shownPanes, workspaceTools } from "./registries";
import { ContentContext, EmptyPane, FOCUSED_TAB, focusTab, PaneToolbar, TabContent, TabLabel } from "./tabs";

type Handle = WorkspaceImperativeHandle<TabKind>;

const CLASS_NAMES = {
  tabset: "pane",
  header: "session-header pane-header",
  tabList: "pane-tabs",
  toolbar: "pane-toolbar",
  tab: "pane-tab",
  tabPanels: "pane-content",
  dropIndicator: "pane-drop",
  dragPreview: "pane-drag popup",
};

const PARTS = {
  renderTab: (tab: Tab, props: Parameters<typeof TabLabel>[0]["props"]) => <TabLabel tab={tab} props={props} />,
  renderTabContent: (tab: Tab) => <TabContent tab={tab} />,
  renderTabsetToolbar: () => <PaneToolbar />,
  renderEmptyTabset: () => <EmptyPane />,
  renderSeparator: () => <Separator className="pane-separator" aria-label="Resize the panes" />,
};

/** Key this by its place. */
export const Panes = memo(function Panes({ place, sessions }: { place: Place; sessions: string[] }) {
  const isShown = useContext(IsShownContext);
  const content = useMemo(() => ({ place, sessions }), [place, sessions]);
  const tabs = useTabs(place, sessions);
  const [first] = useState(() => selecting(arrange(storedLayout(keyOf(place)), tabs), useFocus.getState().active));
  const [handle, ref] = useWorkspaceCallbackRef<TabKind>();
  const ids = tabs.map(({ id }) => id).join();

  // biome-ignore lint/correctness/useExhaustiveDependencies: the ids stand for the tabs
  useLayoutEffect(() => {
    if (!handle) return;
    const before = handle.getModel();
    const pane = paneWith(handle, useFocus.getState().active);
    handle.setModel(arrange(before, tabs));
    if (isShown && pane && !paneWith(handle, useFocus.getState().active)) leaveClosedTab(handle, pane.id);
  }, [handle, ids]);

  const toReveal = useFocus((focus) => (isShown ? focus.toReveal : null));
  const wantedTool = useWantedTab((wanted) => (isShown ? wanted : null));
  // biome-ignore lint/correctness/useExhaustiveDependencies: a tab may be wanted before it is there
  useLayoutEffect(() => {
    if (!handle) return;
    if (toReveal && reveal(handle, toReveal.id)) useFocus.setState({ toReveal: null });
    if (wantedTool) reveal(handle, wantedTool);
  }, [handle, toReveal, wantedTool, ids]);

  useEffect(() => {
    if (!isShown) return;
    shownPanes.current = handle && {
      step: (by) => step(handle, by),
      toggleMaximised: () => toggleMaximised(handle),
      focusLabel: () => focusLabel(handle),
    };
    if (handle) restoreFocus(handle);
    return () => {
      shownPanes.current = null;
    };
  }, [handle, isShown]);

  return (
    <ContentContext value={content}>
      <Workspace
        {...PARTS}
        className="panes"
        classNames={CLASS_NAMES}
        workspaceRef={ref}
        defaultModel={first}
        // A terminal behind another tab costs nothing, and gets its screen back from the server.
        lazyTabContent
        hiddenTabBehavior="unmount"
        tabRemovalSelectionBehavior="recent"
        tabsetMinWidth="240px"
        tabsetMinHeight="90px"
        onModelChanged={(layout) => {
          storeLayout(keyOf(place), layout);
          requestAnimationFrame(() => handle && isShown && restoreFocus(handle));
        }}
      />
    </ContentContext>
  );
});

function useTabs(place: Place, ids: string[]): Tab[] {
  const tools = useRegistry(workspaceTools).filter((tool) => tool.isOffered(place));
  // Only the catalog tells a shell from an agent.
  useCatalog(({ agents }) => agents, place.machine);
  const sessions = ids.flatMap((id) => findSession(id) ?? []);
  const tab = (id: string, title: string, data: TabKind) => ({ id, title, data, disableClose: true });
  return [
    ...sessions.filter((each) => !runsShell(each)).map(({ id, title }) => tab(id, title, "agent")),
    ...tools.map(({ id, label }) => tab(id, label, "tool")),
    ...sessions.filter(runsShell).map(({ id, title }) => tab(id, title, "shell")),
  ];
}

/** Selects a tab before the first render, so that no other terminal is opened in its place first. */
function selecting(layout: ReturnType<typeof arrange>, id: string | null) {
  const copy = structuredClone(layout);
  for (const pane of panesOf(copy.root)) if (id && pane.tabs.some((tab) => tab.id === id)) pane.selectedId = id;
  return copy;
}

function paneWith(handle: Handle, id: string | null) {
  return panesOf(handle.getModel().root).find(({ tabs }) => tabs.some((tab) => tab.id === id));
}

/** Brings a tab into view. Returns false if there is no such tab. */
function reveal(handle: Handle, id: string): boolean {
  const pane = paneWith(handle, id);
  if (!pane) return false;
  const { maximizedTabsetId: maximised } = handle.getModel();
  if (maximised && maximised !== pane.id) handle.maximizeTabset(pane.id);
  handle.selectTab(id);
  return true;
}

/** The keyboard is not passed on, since whoever was typing in the closed tab may still be. */
function leaveClosedTab(handle: Handle, pane: string): void {
  const panes = panesOf(handle.getModel().root);
  activate(findSession((panes.find(({ id }) => id === pane) ?? panes[0])?.selectedId ?? "")?.id ?? null);
}

/** Returns the keyboard to the tab that had it, after a reload or after the panes were arranged anew. */
function restoreFocus(handle: Handle): void {
  if (document.activeElement !== document.body || useFocus.getState().toFocus || useWantedTab.getState()) return;
  const id = readTabStored(FOCUSED_TAB, isText) ?? null;
  const pane = paneWith(handle, id);
  const tab = pane?.selectedId === id && pane.tabs.find((each) => each.id === id);
  if (tab) focusTab(tab);
}

function focusLabel(handle: Handle): void {
  const id = currentPane(handle)?.selectedId ?? "";
  document.querySelector<HTMLElement>(`.pane-tab[data-id="${CSS.escape(id)}"]`)?.focus();
}

function currentPane(handle: Handle) {
  const focused = document.activeElement?.closest<HTMLElement>(".pane-body, .pane-tab")?.dataset.id;
  return paneWith(handle, focused ?? useFocus.getState().active) ?? panesOf(handle.getModel().root)[0];
}

/** Goes to the next or the previous tab, through all panes. */
function step(handle: Handle, by: 1 | -1): void {
  const tabs = tabsOf(handle.getModel());
  const here = tabs.findIndex(({ id }) => id === currentPane(handle)?.selectedId);
  const next = tabs.at((here + by) % tabs.length);
  if (next && reveal(handle, next.id)) focusTab(next);
}

function toggleMaximised(handle: Handle): void {
  const pane = currentPane(handle);
  if (handle.getModel().maximizedTabsetId) handle.restoreTabset();
  else if (pane) handle.maximizeTabset(pane.id);
}
