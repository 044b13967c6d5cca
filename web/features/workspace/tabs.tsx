/** The parts of a workspace's pane: each tab's label and content, and the toolbar of the selected tab. */
import { Maximize2, Minimize2, X } from "lucide-react";
import { createContext, type KeyboardEvent, type MouseEvent, useContext, useEffect, useRef } from "react";
import { type TabRenderProps, useParentTabset, useParentTabsetState } from "react-resizable-panels";
import {
  activate,
  focusContent,
  type Session,
  SlotItems,
  sessionFooterItems,
  sessionHeaderItems,
  startRenaming,
  useFocus,
  writeTabStored,
} from "#core";
import { IconButton, IsShownContext, keepFocus, WithContextMenu } from "#core/ui";
import { AgentIcon } from "../agents/AgentIcon";
import { closeNodes } from "../canvas/closing";
import { useScale } from "../canvas/detailLevel";
import { EditableTitle } from "../sessions/EditableTitle";
import { SessionMenu, sessionMenuItems } from "../sessions/SessionHeader";
import { needsYou, renameSession, runsShell, useSession } from "../sessions/sessions";
import { StatusBadge } from "../status/StatusBadge";
import { gridWithin, scaleForRows, TerminalBody, useRoom } from "../terminals/TerminalBody";
import type { Tab } from "./layout";
import { markRecent, showTool, useWantedTab } from "./navigation";
import type { Place } from "./places";
import { workspaceTools } from "./registries";
import { usePaneSize } from "./sizes";

/** Where this browser tab stores which tab last had the keyboard. */
export const FOCUSED_TAB = "pane";

/** In fewer rows an agent cuts off its dialogs and its prompt, which the server must read. Its text shrinks instead. */
const MIN_AGENT_ROWS = 20;
/** Smaller text can't be read. */
const MIN_SCALE = 0.6;

export const ContentContext = createContext<{ place: Place; sessions: string[] } | null>(null);

const findTool = (id: string) => workspaceTools.list().find((tool) => tool.id === id);

export function focusTab({ id, data: kind }: Tab): void {
  if (kind === "tool") showTool(id);
  else focusContent(id);
}

export function TabLabel({ tab, props }: { tab: Tab; props: TabRenderProps }) {
  const session = useSession(tab.id);
  const tool = findTool(tab.id);

  function onClick(event: MouseEvent<HTMLElement>) {
    props.onClick?.(event);
    if (event.detail < 2) focusTab(tab);
    else if (session) startRenaming(tab.id);
  }

  function onKeyDown(event: KeyboardEvent<HTMLElement>) {
    props.onKeyDown?.(event);
    if (event.key === "Enter") focusTab(tab);
  }

  const label = (
    // biome-ignore lint/a11y/noStaticElementInteractions: `props` make it a tab
    <div {...props} data-id={tab.id} title={session?.title} onClick={onClick} onKeyDown={onKeyDown}>
      {session ? <AgentIcon id={session.agent} machine={session.machine} /> : tool && <tool.icon size={15} />}
      <span className="truncate">{session?.title ?? tab.title}</span>
      {session && needsYou(session) && !props["aria-selected"] && <StatusBadge session={session} isBrief />}
    </div>
  );
  return session ? <WithContextMenu items={() => sessionMenuItems(session)}>{label}</WithContextMenu> : label;
}

export function PaneToolbar() {
  const pane = useParentTabset();
  const { selectedTabId, isMaximized, isRoot } = useParentTabsetState() ?? {};
  const session = useSession(selectedTabId ?? null);
  const isRenaming = useFocus(({ renaming }) => renaming === selectedTabId);
  const label = isMaximized ? "Show all panes" : "Maximise";
  return (
    <>
      {session && isRenaming && <EditableTitle id={session.id} title={session.title} onRename={renameSession} />}
      {session && !isRenaming && (
        <div className="about row">
          <SlotItems slot={sessionHeaderItems} session={session} />
        </div>
      )}
      {session && <SessionMenu session={session} />}
      {!isRoot && (
        <IconButton
          icon={isMaximized ? Minimize2 : Maximize2}
          label={label}
          title={`${label} (Ctrl+Shift+X)`}
          onMouseDown={keepFocus}
          onClick={() => (isMaximized ? pane?.restore() : pane?.maximize())}
        />
      )}
      {/* The second half of a double click would close the next tab. */}
      {session && (
        <IconButton icon={X} label="Close session" onClick={({ detail }) => detail > 1 || closeNodes([session.id])} />
      )}
    </>
  );
}

export function TabContent({ tab }: { tab: Tab }) {
  const session = useSession(tab.id);
  return session ? <SessionTab session={session} /> : <ToolTab id={tab.id} />;
}

function SessionTab({ session }: { session: Session }) {
  const { id, status, parked } = session;
  const body = useRef<HTMLDivElement>(null);
  const room = useRoom(body);
  const fitting = room && !runsShell(session) ? scaleForRows(room, MIN_AGENT_ROWS) : Infinity;
  const scale = Math.min(useScale(), Math.max(fitting, MIN_SCALE));
  const reclaimSize = usePaneSize(id, room && gridWithin(room, scale));
  const isShown = useContext(IsShownContext);
  useEffect(() => {
    if (!isShown) return;
    markRecent(id);
    // A tab that comes into view beside the active one stays behind it.
    const { active } = useFocus.getState();
    if (active && document.querySelector(`.pane-body[data-id="${CSS.escape(active)}"]`)) markRecent(active);
  }, [id, isShown]);

  function onFocus() {
    if (useFocus.getState().active !== id) activate(id);
    writeTabStored(FOCUSED_TAB, id);
    markRecent(id);
    reclaimSize();
  }

  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: it only follows the focus of the terminal inside
    <div
      className="pane-body column"
      data-id={id}
      data-node-id={id}
      data-session-id={id}
      data-state={status.state}
      data-parked={parked}
      onFocus={onFocus}
    >
      <TerminalBody ref={body} session={session} room={room} scale={scale} />
      <footer className="pane-footer row">
        <SlotItems slot={sessionFooterItems} session={session} />
      </footer>
    </div>
  );
}

function ToolTab({ id }: { id: string }) {
  const content = useContext(ContentContext);
  const isShown = useContext(IsShownContext);
  const body = useRef<HTMLDivElement>(null);
  const isWanted = useWantedTab((wanted) => isShown && wanted === id);
  const tool = findTool(id);

  useEffect(() => {
    if (!isWanted) return;
    useWantedTab.setState(null);
    if (!body.current?.contains(document.activeElement)) body.current?.focus({ preventScroll: true });
  }, [isWanted]);

  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: it only follows the focus of the tool inside
    <div
      ref={body}
      className="pane-body panel-body"
      data-id={id}
      tabIndex={-1}
      onFocus={() => writeTabStored(FOCUSED_TAB, id)}
    >
      {tool && content && <tool.Body {...content} />}
    </div>
  );
}

export function EmptyPane() {
  return (
    <p className="pane-empty muted">
      Nothing is open in this folder. Start an agent or a shell with the buttons above.
    </p>
  );
}
