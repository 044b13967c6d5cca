/** A session's live terminal, with React hooks that override its size and mark it as seen. */
import type { Terminal } from "@xterm/xterm";
import { useContext, useEffect, useEffectEvent, useLayoutEffect, useRef, useState, useSyncExternalStore } from "react";
import { type Grid, type Session, useSocket } from "#core";
import { IsShownContext, useIsTabVisible } from "#core/ui";
import { PADDING, screenSize } from "../../terminal/appearance";
import { FindBar } from "../../terminal/FindBar";
import { TerminalClient } from "../../terminal/TerminalClient";
import { catalogOf } from "../agents/catalog";
import { useOfflineMachine } from "../machines";
import { agentOf, markSeen } from "../sessions/sessions";
import { useAppearance } from "../settings/appearance";
import { openFind, useFindBar, useFindQuery } from "./find";
import { useKeyboardHandOver } from "./handOver";

export { useFindBar };

interface Props {
  session: Session;
  /** Whether it fills the page, so that it counts as seen even without the focus. */
  isAlone?: boolean;
  /** For a parent that scrolls it or types in it. */
  onOpen?(terminal: Terminal): void;
}

export function TerminalView({ session, isAlone = false, onOpen }: Props) {
  const element = useRef<HTMLDivElement>(null);
  const [client, setClient] = useState<TerminalClient | null>(null);
  const [hasKeyboard, setHasKeyboard] = useState(false);
  const socket = useSocket();
  const isUnavailable = useOfflineMachine(session.machine) !== undefined;
  const isShown = useContext(IsShownContext);
  const optionIsMeta = useAppearance((appearance) => appearance.optionIsMeta === true);
  const findField = useRef<HTMLInputElement>(null);
  const isFinding = useFindBar((id) => id === session.id);
  const query = useFindQuery((current) => (isFinding ? current : null));

  const open = useEffectEvent((parent: HTMLElement) => {
    const opened = new TerminalClient(parent, session, {
      newline: () => (catalogOf(session.machine).agents ? (agentOf(session)?.newline ?? null) : ""),
      onFind: () => openFind(session.id),
    });
    onOpen?.(opened.terminal);
    return opened;
  });
  useLayoutEffect(() => {
    if (!element.current) return;
    const opened = open(element.current);
    setClient(opened);
    return () => opened.dispose();
  }, []);

  useStream(client);

  // An element that leaves the document with the focus gets no event for that.
  useEffect(() => {
    if (!isShown) setHasKeyboard(false);
  }, [isShown]);

  useEffect(() => {
    if (client) client.terminal.options.macOptionIsMeta = optionIsMeta;
  }, [client, optionIsMeta]);

  useKeyboardHandOver(session, client, findField);
  useMarkSeen(session, socket !== null && !isUnavailable && (isAlone || hasKeyboard));

  return (
    <>
      {/* biome-ignore lint/a11y/noStaticElementInteractions: it only follows the focus of the text area inside */}
      <div
        ref={element}
        className={socket && !isUnavailable ? "screen" : "screen stale"}
        style={{ ...screenSize(session), padding: `${PADDING.y}px 0 0 ${PADDING.x}px` }}
        onFocus={() => setHasKeyboard(true)}
        onBlur={() => setHasKeyboard(false)}
      />
      {client && query && (
        <FindBar
          ref={findField}
          client={client}
          query={query}
          onQuery={(next) => useFindQuery.setState(next, true)}
          onClose={() => useFindBar.setState(null)}
        />
      )}
    </>
  );
}

/** This takes a quarter of a second at 1 Mbit/s. */
const MAX_HIDDEN_BYTES = 32 * 1024;

/**
 * Streams a terminal's output while it is shown. One that has been hidden goes on for a little, so that a quiet one is
 * current on return, and a busy one doesn't hold up the terminals that share its socket.
 */
function useStream(client: TerminalClient | null): void {
  const connected = useSocket();
  // A hidden tab's timers are throttled, and it would read too slowly to keep up.
  const socket = useIsTabVisible() ? connected : null;
  const isShown = useContext(IsShownContext);
  const [mayStreamHidden, setMayStreamHidden] = useState(false);

  useEffect(() => {
    if (isShown || !socket) return setMayStreamHidden(socket !== null);
    return client?.afterOutput(MAX_HIDDEN_BYTES, () => setMayStreamHidden(false));
  }, [client, socket, isShown]);

  const isWanted = isShown || mayStreamHidden;
  useLayoutEffect(() => (socket && isWanted ? client?.connect(socket) : undefined), [client, socket, isWanted]);
}

/** A program redraws at every resize, and a window that is being dragged would cause dozens. */
const SETTLE_MS = 120;

/**
 * Overrides a terminal's size while `grid` is set and the tab is visible. The server restores it if the tab dies. With
 * `isEager`, the first grid is taken to be final, and is sent at once.
 */
export function useSizeOverride(session: string, grid: Grid | null, { isEager = false } = {}): void {
  const socket = useSocket();
  const isFirst = useRef(isEager);
  const isWanted = useIsTabVisible() && grid !== null;
  const { cols, rows } = grid ?? {};

  useEffect(() => {
    if (!isWanted || !cols || !rows) return;
    const timer = setTimeout(
      () => socket?.send({ type: "fit", session, grid: { cols, rows } }),
      isFirst.current ? 0 : SETTLE_MS,
    );
    isFirst.current = false;
    return () => clearTimeout(timer);
  }, [socket, session, isWanted, cols, rows]);

  useEffect(() => {
    if (isWanted) return () => socket?.send({ type: "fit", session, grid: null });
  }, [socket, session, isWanted]);
}

/** While the user is looking at a session, this suppresses its alerts and marks it as seen on every device. */
export function useMarkSeen({ id, status }: Session, isInFront: boolean): void {
  const socket = useSocket();
  const isTabVisible = useIsTabVisible();
  const isWindowFocused = useSyncExternalStore(subscribeToFocus, () => document.hasFocus());
  const isLooking = isInFront && isTabVisible && isWindowFocused;
  // The time tells two updates apart, if both arrive between two renders.
  const unreadKey = status.unread ? `${status.since} ${status.request?.id}` : null;

  useEffect(() => (isLooking ? socket?.watch(id) : undefined), [id, socket, isLooking]);
  useEffect(() => {
    if (unreadKey && isLooking) markSeen(id);
  }, [id, unreadKey, isLooking]);
}

function subscribeToFocus(onChange: () => void): () => void {
  const listeners = new AbortController();
  for (const event of ["focus", "blur"]) window.addEventListener(event, onChange, { signal: listeners.signal });
  return () => listeners.abort();
}
