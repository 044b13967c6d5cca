/** A session's live terminal. It streams only while it is mounted in a visible tab. */

import type { Terminal } from "@xterm/xterm";
import { useEffect, useEffectEvent, useLayoutEffect, useRef, useState } from "react";
import { create } from "zustand";
import type { Session } from "../../core/api";
import { useConnection } from "../../core/socket";
import { useFocus } from "../../core/store";
import { useIsTabVisible } from "../../core/ui";
import { PADDING, screenSize } from "../../terminal/appearance";
import { FindBar } from "../../terminal/FindBar";
import { TerminalClient } from "../../terminal/TerminalClient";
import { catalogOf, findAgent } from "../agents/catalog";
import { useOfflineMachine } from "../machines/machines";
import { useMarkSeen } from "./useMarkSeen";

/** The session whose find bar is open. */
export const useFindBar = create<string | null>(() => null);

interface Props {
  session: Session;
  /** It is all that the page shows, so the user sees it even without giving it the keyboard. */
  isAlone?: boolean;
  /** For a parent that scrolls it or types in it. */
  onOpen?(terminal: Terminal): void;
}

/** A live terminal. It holds a stream only while it is mounted in a visible tab. */
export function TerminalView({ session, isAlone = false, onOpen }: Props) {
  const element = useRef<HTMLDivElement>(null);
  const [client, setClient] = useState<TerminalClient | null>(null);
  const [hasKeyboard, setHasKeyboard] = useState(false);
  const socket = useConnection((connection) => connection.socket);
  const isUnavailable = useOfflineMachine(session.machine) !== undefined;
  const isTabVisible = useIsTabVisible();
  const wantsFocus = useFocus(({ toFocus }) => toFocus === session.id);
  const isFinding = useFindBar((id) => id === session.id);

  const open = useEffectEvent((parent: HTMLElement) => {
    const opened = new TerminalClient(parent, session, {
      newline: () => findAgent(catalogOf(session.machine), session.agent)?.newline ?? null,
      onFind: () => useFindBar.setState(session.id),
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

  // A hidden tab's timers are throttled, and it would read too slowly to keep up.
  useLayoutEffect(() => (socket && isTabVisible ? client?.connect(socket) : undefined), [client, socket, isTabVisible]);

  useEffect(() => {
    if (!client || !wantsFocus) return;
    client.terminal.focus();
    useFocus.setState({ toFocus: null });
  }, [client, wantsFocus]);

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
      {client && isFinding && <FindBar terminal={client.terminal} onClose={() => useFindBar.setState(null)} />}
    </>
  );
}
