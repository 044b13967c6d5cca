/**
 * Submits the finished lines that are held for a session, even if its terminal is not on show. They go as prompts, so
 * the server checks the screen before each key, and presses none in a dialog.
 */
import { useEffect } from "react";
import { api, bodyOf, byId, codeOf } from "#core";
import { type Hold, showError, useHolds } from "#core/ui";
import { isSession, runsShell, useSession } from "../sessions/sessions";
import { readinessOf } from "./readiness";

/** A shell's terminal replays the keys themselves. One that has not by then is out of view. */
const SHELL_MS = 3000;

export function HeldLines() {
  return useHolds().map((hold) => <LineSender key={hold.id} hold={hold} />);
}

function LineSender({ hold }: { hold: Hold }) {
  const session = useSession(hold.hasStarted ? hold.target : null);
  const hasLine = hold.hasLine && hold.isPlainText && !hold.isSending && !hold.hasFailed;
  const id = hasLine && session && readinessOf(session) === "ready" ? session.id : null;
  const delay = session && runsShell(session) ? SHELL_MS : 0;

  useEffect(() => {
    if (!id) return;
    const send = (text: string) => bodyOf(api.POST("/api/sessions/{id}/prompt", { ...byId(id), body: { text } }));
    const timer = setTimeout(() => hold.sendLine(send, mayHaveArrived).catch(showError), delay);
    return () => clearTimeout(timer);
  }, [hold, id, delay]);

  // The session may be closed before it has taken its keys.
  const target = session?.id;
  useEffect(() => () => void (target && !isSession(target) && hold.fail()), [hold, target]);
  return null;
}

function mayHaveArrived(error: unknown): boolean {
  const code = codeOf(error);
  return !code || code === "unsure" || code === "machine_offline";
}
