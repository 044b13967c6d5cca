/** What a session is doing, in words: its latest message, its subagents and any warning. */

import { CornerDownRight } from "lucide-react";
import type { Session } from "../../core/api";
import { Callout, useAge } from "../../core/ui";

/** No place that shows a message has room for more. */
const MAX_SUMMARY_LENGTH = 600;

/** What a session asks, is doing or last said, or how it failed or ended. */
export function statusSummary(session: Session): string | null {
  const { status, exit_code, last_message, parked } = session;
  const lastMessage = last_message?.slice(0, MAX_SUMMARY_LENGTH).replaceAll(MARKDOWN_MARKS, "") ?? null;
  if (status.request) return status.request.summary;
  if (status.state === "idle" || status.state === "unknown" || parked) return lastMessage;
  if (status.state === "done") return lastMessage ?? status.reason;
  if (status.state === "exited" && exit_code !== null && !session.resume_problem) return `Exit code ${exit_code}`;
  return status.reason;
}

/** Of code, bold text and headings. In a line or two of plain text they are only noise. */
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
