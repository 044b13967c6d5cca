/** Shows a session's status: its state as an icon and a word, its latest message, its subagents and any warning. */
import {
  Activity,
  CircleCheck,
  CircleDashed,
  CircleParking,
  CirclePause,
  CircleStop,
  CornerDownRight,
  Hand,
  type LucideIcon,
  MessageCircleQuestionMark,
  TriangleAlert,
} from "lucide-react";
import type { MouseEvent } from "react";
import type { Session, State } from "#core";
import { Badge, Callout, closeDialog, keepFocus, showDialog, useAge } from "#core/ui";
import { useOfflineMachine } from "../machines";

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
  const age = useAge(status.since);
  const isUnavailable = useOfflineMachine(machine) !== undefined;
  return (
    <Badge {...stateDisplay(parked ? "parked" : status.state)} tone={status.state}>
      {(isUnavailable || status.guess) && <span className="guess">{isUnavailable ? "offline" : "guess"}</span>}
      {status.state !== "unknown" && <time dateTime={status.since}>{age}</time>}
    </Badge>
  );
}

export function StatusButton({ session, tabIndex }: { session: Session; tabIndex?: number }) {
  const { id, status } = session;

  function open({ currentTarget: badge }: MouseEvent<HTMLElement>) {
    if (badge.ariaExpanded === "true") return closeDialog();
    showDialog(import("./StatusDetails").then(({ StatusDetails }) => <StatusDetails id={id} badge={badge} />));
  }

  return (
    <button
      type="button"
      className="badge-button ghost nodrag"
      aria-haspopup="dialog"
      title={`${status.reason}\nClick for details.`}
      tabIndex={tabIndex}
      onMouseDown={keepFocus}
      onClick={open}
    >
      <StatusBadge session={session} />
    </button>
  );
}

/** No place that shows a message has room for more. */
const MAX_SUMMARY_LENGTH = 600;

/** Returns what a session asks, is doing or last said, or how it failed or ended. */
export function statusSummary(session: Session): string | null {
  const { status, exit_code, last_message, parked } = session;
  const lastMessage = last_message?.slice(0, MAX_SUMMARY_LENGTH).replaceAll(MARKDOWN_MARKS, "") ?? null;
  if (status.request) return status.request.summary;
  if (status.state === "idle" || status.state === "unknown" || parked) return lastMessage;
  if (status.state === "done") return lastMessage ?? status.reason;
  if (status.state === "exited" && exit_code !== null && !session.resume_problem) return `Exit code ${exit_code}`;
  return status.reason;
}

/** The marks of code, bold text and headings, which are only noise in a line or two of plain text. */
const MARKDOWN_MARKS = /`+|\*\*|^#+ /gm;

export function StatusSummary({ session }: { session: Session }) {
  const text = statusSummary(session);
  const { state, request } = session.status;
  if (!text) return null;
  return (
    <span
      className={`status-summary truncate ${request || state === "error" ? `tone-${state}` : "last-message"}`}
      title={text}
    >
      {text}
    </span>
  );
}

/** The summary in a session's header, where it takes whatever room is left. */
export function HeaderSummary({ session }: { session: Session }) {
  return (
    <span className="header-summary">
      <StatusSummary session={session} />
    </span>
  );
}

const DEFAULT_LIMIT = 4;

export function Subagents({ session: { subagents }, limit = DEFAULT_LIMIT }: { session: Session; limit?: number }) {
  if (subagents.length === 0) return null;
  return (
    <ul className="subagents" aria-label="Subagents">
      {subagents.slice(0, limit).map(({ id, title, since }) => (
        <Subagent key={id} title={title} since={since} />
      ))}
      {subagents.length > limit && <li className="more">and {subagents.length - limit} more</li>}
    </ul>
  );
}

function Subagent({ title, since }: { title: string; since: string }) {
  return (
    <li title={title}>
      <CornerDownRight size={12} />
      <span className="truncate">{title}</span>
      <time dateTime={since}>{useAge(since)}</time>
    </li>
  );
}

export function SessionWarning({ session: { warning } }: { session: Session }) {
  return warning && <Callout text={warning} />;
}
