/** Shows a session's status: its state as an icon and a word, its latest message, its side work and any warning. */
import {
  Activity,
  CircleCheck,
  CircleDashed,
  CircleParking,
  CirclePause,
  CircleStop,
  CornerDownRight,
  Hand,
  KeyRound,
  type LucideIcon,
  MessageCircleQuestionMark,
  RefreshCw,
  SquareTerminal,
  TriangleAlert,
} from "lucide-react";
import type { MouseEvent } from "react";
import type { Session, State } from "#core";
import { Badge, Callout, closeDialog, keepFocus, showDialog, useAge } from "#core/ui";
import { useOfflineMachine } from "../machines";
import { shellBadge, shellSummary } from "../shells/shellStatus";

const STATE_DISPLAY: Record<State | "parked", { icon: LucideIcon; word: string }> = {
  unknown: { icon: CircleDashed, word: "No status" },
  idle: { icon: CirclePause, word: "Idle" },
  working: { icon: Activity, word: "Working" },
  waiting: { icon: MessageCircleQuestionMark, word: "Has a question" },
  blocked: { icon: Hand, word: "Needs approval" },
  done: { icon: CircleCheck, word: "Done" },
  error: { icon: TriangleAlert, word: "Error" },
  exited: { icon: CircleStop, word: "Exited" },
  parked: { icon: CircleParking, word: "Parked" },
};

const RETRYING = { icon: RefreshCw, word: "Retrying" };
const SIGNING_IN = { icon: KeyRound, word: "Needs sign-in" };

export function stateDisplay(state: State | "parked") {
  // A newer server may know more states than this page.
  return STATE_DISPLAY[state] ?? STATE_DISPLAY.unknown;
}

/** With `isBrief`, it leaves out how long the state has lasted. */
export function StatusBadge({ session, isBrief }: { session: Session; isBrief?: boolean }) {
  const { machine, status, parked } = session;
  const shell = shellBadge(session);
  const since = status.state === "unknown" ? shell?.since : status.since;
  const age = useAge(since ?? status.since);
  const special = status.retrying ? RETRYING : status.request?.kind === "auth" ? SIGNING_IN : null;
  const display = special ?? stateDisplay(parked ? "parked" : status.state);
  const isUnavailable = useOfflineMachine(machine) !== undefined;
  return (
    <Badge {...(shell ?? display)} tone={status.state}>
      {(isUnavailable || status.guess) && <span className="guess">{isUnavailable ? "offline" : "guess"}</span>}
      {since && !isBrief && <time dateTime={since}>{age}</time>}
    </Badge>
  );
}

export function showDetails(id: string, badge: HTMLElement): void {
  if (badge.closest("nav")) badge.scrollIntoView({ block: "nearest" });
  showDialog(import("./StatusDetails").then(({ StatusDetails }) => <StatusDetails id={id} badge={badge} />));
}

export function StatusButton({ session, tabIndex }: { session: Session; tabIndex?: number }) {
  const { id, status } = session;

  function open({ currentTarget: badge }: MouseEvent<HTMLElement>) {
    if (badge.ariaExpanded === "true") return closeDialog();
    showDetails(id, badge);
  }

  return (
    <button
      type="button"
      className="badge-button ghost nodrag"
      aria-haspopup="dialog"
      title={`${shellSummary(session) ?? shellBadge(session)?.word ?? status.reason}\nClick for details.`}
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
  const { status, exit_code, parked } = session;
  const lastMessage = lastMessageOf(session);
  if (status.request) return status.request.summary;
  if (status.state === "idle" || status.state === "unknown" || parked) return shellSummary(session) ?? lastMessage;
  if (status.state === "done") return lastMessage ?? status.reason;
  if (status.state === "exited" && exit_code !== null && !session.resume_problem) return `Exit code ${exit_code}`;
  return status.reason;
}

/** A card has what a working agent last said, in place of the tool that it is using. */
export function cardSummary(session: Session): string | null {
  const { state, retrying } = session.status;
  return (state === "working" && !retrying && lastMessageOf(session)) || statusSummary(session);
}

function lastMessageOf({ last_message }: Session): string | null {
  return last_message?.slice(0, MAX_SUMMARY_LENGTH).replaceAll(MARKDOWN_MARKS, "") ?? null;
}

/** The marks of code, bold text and headings, which are only noise in a line or two of plain text. */
const MARKDOWN_MARKS = /`+|\*\*|^#+ /gm;

export function StatusSummary({ session, text = statusSummary(session) }: { session: Session; text?: string | null }) {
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

/** Lists what an agent runs beside its own turn: subagents, and commands in the background. */
export function SideWork({ session, limit = DEFAULT_LIMIT }: { session: Session; limit?: number }) {
  const commands = (session.background ?? []).map((each) => ({ ...each, title: `In background: ${each.title}` }));
  return (
    <>
      <WorkList label="Subagents" icon={CornerDownRight} items={session.subagents} limit={limit} />
      <WorkList label="Background commands" icon={SquareTerminal} items={commands} limit={limit} />
    </>
  );
}

type Work = Session["subagents"][number];

function WorkList({ label, icon, items, limit }: { label: string; icon: LucideIcon; items: Work[]; limit: number }) {
  if (items.length === 0) return null;
  return (
    <ul className="subagents" aria-label={label}>
      {items.slice(0, limit).map((item) => (
        <WorkItem key={item.id} icon={icon} item={item} />
      ))}
      {items.length > limit && <li className="more">and {items.length - limit} more</li>}
    </ul>
  );
}

function WorkItem({ icon: Icon, item: { title, since } }: { icon: LucideIcon; item: Work }) {
  return (
    <li title={title}>
      <Icon size={12} />
      <span className="truncate">{title}</span>
      <time dateTime={since}>{useAge(since)}</time>
    </li>
  );
}

export function SessionWarning({ session: { warning } }: { session: Session }) {
  return warning && <Callout text={warning} />;
}
