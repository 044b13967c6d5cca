/** Gives a terminal the keyboard when the user goes to it, with the keys that were held while it started. */
import { type RefObject, useEffect, useEffectEvent, useState } from "react";
import { type Session, useFocus, useSocket } from "#core";
import { type HeldKey, handOver, typeIntoField, useHold } from "#core/ui";
import type { TerminalClient } from "../../terminal/TerminalClient";
import { hasCapability } from "../agents/catalog";
import { useOfflineMachine } from "../machines";
import { agentOf, runsShell } from "../sessions/sessions";
import { isFindWanted } from "./find";

/** A program that has drawn nothing after this long may be waiting for input. */
const DRAW_MS = 2000;
/** An agent may discard what is typed while it loads, or take it as the answer to a start-up dialog. */
const AGENT_START_MS = 15_000;

export function useKeyboardHandOver(
  session: Session,
  client: TerminalClient | null,
  findField: RefObject<HTMLInputElement | null>,
): void {
  const { id, pid, status } = session;
  const wantsFocus = useFocus(({ toFocus }) => toFocus === id);
  const { hold, hasKeys } = useHold(id);
  const isOnline = useSocket() !== null;
  const isReachable = useOfflineMachine(session.machine) === undefined && isOnline;
  const [drawnPid, setDrawnPid] = useState<Session["pid"]>();
  useEffect(() => client?.onceDrawn(() => setDrawnPid(pid)), [client, pid]);

  const agent = agentOf(session);
  const hasStatus = agent !== undefined && (hasCapability(agent, "hooks") || hasCapability(agent, "transcript"));
  const hasDrawn = drawnPid === pid;
  // Once it shows something, the user may want to answer that, even if its status is not known.
  const isLoading = hasStatus && status.state === "unknown" && (hasKeys || !hasDrawn);
  // The reply to a restart can come before the news that the session runs again.
  const isRunning = hasDrawn && status.state !== "exited";
  const startedAt = hold?.startedAt ?? null;
  const dueAt = startedAt === null ? 0 : startedAt + (isLoading ? AGENT_START_MS : isRunning ? 0 : DRAW_MS);

  const take = useEffectEvent((ready: TerminalClient) => {
    const field = isFindWanted(id) ? findField.current : null;

    function focus() {
      if (!field) return ready.terminal.focus();
      field.focus({ preventScroll: true });
      field.select();
    }

    function type(keys: HeldKey[]): HeldKey[] {
      if (field) return typeIntoField(field, keys);
      // What was typed before a question showed is not its answer.
      const isAsking = startedAt !== null && (status.state === "blocked" || status.state === "waiting");
      if (isAsking || !isReachable || status.state === "exited") return keys;
      ready.replay(keys, { pausesBeforeEnter: !runsShell(session) });
      return [];
    }

    handOver(id, focus, type);
  });

  useEffect(() => {
    if (!client || (!wantsFocus && !hold)) return;
    if (dueAt <= performance.now()) return take(client);
    const timer = setTimeout(() => take(client), dueAt - performance.now());
    return () => clearTimeout(timer);
  }, [client, wantsFocus, hold, dueAt]);
}
