/** Gives a terminal the keyboard when the user goes to it, with the keys that were held while it started. */
import { type RefObject, useContext, useEffect, useEffectEvent, useState } from "react";
import { type Session, useFocus, useSocket } from "#core";
import { type HeldKey, type Hold, handOver, IsShownContext, typeIntoField, useHold, useIsTabVisible } from "#core/ui";
import type { TerminalClient } from "../../terminal/TerminalClient";
import { useOfflineMachine } from "../machines";
import { runsShell } from "../sessions/sessions";
import { isFindWanted } from "./find";
import { readinessOf } from "./readiness";

/** A program that has drawn nothing after this long may be waiting for input. */
const DRAW_MS = 2000;
/** An agent can say that it is ready just before it shows a start-up dialog. */
const SETTLE_MS = 1000;

/** Returns how long to wait before a session that was just started gets the keyboard, or null until something changes. */
function delayFor(session: Session, hold: Hold, hasDrawn: boolean): number | null {
  const readiness = readinessOf(session);
  // The reply to a restart can come before the news that the session runs again.
  const untilDrawn = hasDrawn && session.status.state !== "exited" ? 0 : DRAW_MS;
  const hasText = hold.text.trim() !== "";
  if (hold.isSending) return null;
  // Once it shows something, the user may want to answer that, even if its status is not known.
  if (readiness === "loading") return hasDrawn && !hasText ? 0 : null;
  if (readiness === "unfit" || runsShell(session) || !hasText || !hold.isPlainText) return untilDrawn;
  // `HeldLines` sends an agent's finished lines.
  return hold.hasLine ? null : untilDrawn + SETTLE_MS;
}

export function useKeyboardHandOver(
  session: Session,
  client: TerminalClient | null,
  findField: RefObject<HTMLInputElement | null>,
): void {
  const { id, pid, status } = session;
  const wantsFocus = useFocus(({ toFocus }) => toFocus === id);
  const hold = useHold(id);
  const isOnline = useSocket() !== null;
  const isReachable = useOfflineMachine(session.machine) === undefined && isOnline;
  const isTabVisible = useIsTabVisible();
  const isShown = useContext(IsShownContext);
  const [drawnPid, setDrawnPid] = useState<Session["pid"]>();
  useEffect(() => client?.onceDrawn(() => setDrawnPid(pid)), [client, pid]);

  const started = hold?.hasStarted ? hold : null;
  // A hidden tab's terminals are not connected, and would drop the keys.
  const delay = hold && !isTabVisible ? null : started ? delayFor(session, started, drawnPid === pid) : 0;

  const take = useEffectEvent((ready: TerminalClient) => {
    const field = isFindWanted(id) ? findField.current : null;

    function focus() {
      if (!field) return ready.terminal.focus();
      field.focus({ preventScroll: true });
      field.select();
    }

    function type(keys: HeldKey[]): HeldKey[] {
      if (field) return typeIntoField(field, keys);
      if (!isReachable || status.state === "exited") return keys;
      // What was typed before a question showed is not its answer.
      if (started && readinessOf(session) !== "ready") return keys;
      if (!started || runsShell(session)) {
        ready.replay(keys);
        return [];
      }
      const text = started.text.trimStart();
      if (!text || !started.isPlainText || started.hasLine) return keys;
      // A dialog that opens just now would take a typed letter as its answer, but not a paste.
      ready.replay([{ text, isPasted: true }]);
      return [];
    }

    handOver(id, focus, type);
  });

  useEffect(() => {
    if (!client || !isShown || delay === null || (!wantsFocus && !hold)) return;
    if (delay === 0) return take(client);
    const timer = setTimeout(() => take(client), delay);
    return () => clearTimeout(timer);
  }, [client, isShown, wantsFocus, hold, delay]);
}
