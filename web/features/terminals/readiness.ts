/** Decides whether a session that has just been started can be given what was typed for it. */
import type { Session } from "#core";
import { hasCapability } from "../agents/catalog";
import { agentOf, runsShell } from "../sessions/sessions";

/** The reason that a worktree's set-up command reports while it runs. */
const SETTING_UP = "Running the set-up command";

/** It is "unfit" if it has exited, asks something, or can't tell us whether it does. */
export function readinessOf(session: Session): "loading" | "ready" | "unfit" {
  const { state, reason } = session.status;
  if (state === "exited" || state === "blocked" || state === "waiting" || session.sign_in) return "unfit";
  if (reason === SETTING_UP) return "loading";
  if (state !== "unknown" || runsShell(session)) return "ready";
  const agent = agentOf(session);
  return agent && (hasCapability(agent, "hooks") || hasCapability(agent, "transcript")) ? "loading" : "unfit";
}
