/** Describes what a shell is running, or how its last command ended. The status feature draws it. */
import { type LucideIcon, Play, SquareChevronRight } from "lucide-react";
import type { Session } from "#core";

type EndedCommand = NonNullable<NonNullable<Session["shell"]>["last"]>;

/** Returns a shell's commands, unless it has a state to show, such as a failure or that of an agent in it. */
function shownCommands({ shell, status }: Session) {
  return status.state === "unknown" ? shell : null;
}

export function shellBadge(session: Session): { icon: LucideIcon; word: string; since?: string } | null {
  const shell = shownCommands(session);
  if (!shell) return null;
  if (shell.running) return { icon: Play, word: "Running", since: shell.running.started_at };
  return { icon: SquareChevronRight, word: "At prompt" };
}

export function shellSummary(session: Session): string | null {
  const { running, last } = shownCommands(session) ?? {};
  if (running) return running.text;
  // The outcome comes first, since the end of a long line is cut off.
  return last ? [outcome(last), last.text].filter(Boolean).join(": ") : null;
}

export function outcome({ exit_code, is_interrupted }: EndedCommand): string {
  if (is_interrupted) return "Interrupted";
  return exit_code === null ? "Ended" : `Exit code ${exit_code}`;
}
