/** A session's state as an icon, a word and an age. */

import {
  Activity,
  CircleCheck,
  CircleDashed,
  CircleParking,
  CirclePause,
  CircleStop,
  Hand,
  type LucideIcon,
  MessageCircleQuestionMark,
  TriangleAlert,
} from "lucide-react";
import type { MouseEvent } from "react";
import type { Session, State, Status } from "../../core/api";
import { closeDialog, keepFocus, showDialog, useAge } from "../../core/ui";
import { useOfflineMachine } from "../machines/machines";

const STATE_DISPLAY: Record<State | "parked", { icon: LucideIcon; word: string }> = {
  unknown: { icon: CircleDashed, word: "No status" },
  idle: { icon: CirclePause, word: "Idle" },
  working: { icon: Activity, word: "Working" },
  waiting: { icon: MessageCircleQuestionMark, word: "Waiting" },
  blocked: { icon: Hand, word: "Blocked" },
  done: { icon: CircleCheck, word: "Done" },
  error: { icon: TriangleAlert, word: "Error" },
  exited: { icon: CircleStop, word: "Exited" },
  parked: { icon: CircleParking, word: "Parked" },
};

export function stateDisplay(state: State | "parked") {
  // A newer server may know more states than this page.
  return STATE_DISPLAY[state] ?? STATE_DISPLAY.unknown;
}

export function StatusBadge({ session: { machine, status, parked } }: { session: Session }) {
  const { icon: Icon, word } = stateDisplay(parked ? "parked" : status.state);
  const age = useAge(status.since);
  const isUnavailable = useOfflineMachine(machine) !== undefined;
  return (
    <span className={`badge tone-${status.state}`}>
      <Icon size="1.1em" />
      {word}
      {(isUnavailable || status.guess) && <span className="guess">{isUnavailable ? "offline" : "guess"}</span>}
      {status.state !== "unknown" && <time dateTime={status.since}>{age}</time>}
    </span>
  );
}

/** A badge that opens its details. */
export function StatusButton({ session, tabIndex }: { session: Session; tabIndex?: number }) {
  const { id, status } = session;

  function open({ currentTarget: badge }: MouseEvent<HTMLElement>) {
    if (badge.ariaExpanded === "true") return closeDialog();
    showDialog(import("./StatusDetails").then(({ StatusDetails }) => <StatusDetails id={id} badge={badge} />));
  }

  return (
    <button
      type="button"
      className="badge-button nodrag"
      aria-haspopup="dialog"
      title={`${status.reason}\nFrom ${describeSource(status.source)}. Click for details.`}
      tabIndex={tabIndex}
      onMouseDown={keepFocus}
      onClick={open}
    >
      <StatusBadge session={session} />
    </button>
  );
}

const SOURCES: Record<Status["source"], string> = {
  process: "its process",
  user: "you",
  osc7501: "its own report to the terminal",
  hook: "a hook",
  tool: "its call of a Termyard tool",
  transcript: "its transcript",
  title: "its window title",
  screen: "the text on its screen",
};

export function describeSource(source: Status["source"]): string {
  return SOURCES[source] ?? source;
}
