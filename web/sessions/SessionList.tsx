import { memo } from "react";
import type { Session } from "../api/types";
import { AgentIcon } from "../launch/AgentIcon";
import { Detail, Folder } from "./Detail";
import { goToSession, useFocus } from "./focus";
import { StatusBadge } from "./StatusBadge";
import { useWorkspace } from "./store";
import { byUrgency } from "./urgency";

interface Props {
  /** Whether rows carry `data-session-id` and `data-state`. Beside a canvas, its nodes do. */
  identified?: boolean;
}

export function SessionList({ identified }: Props) {
  const { urgent, others } = byUrgency(Object.values(useWorkspace(({ sessions }) => sessions)));
  const group = (name: string, sessions: Session[]) =>
    sessions.length === 0
      ? []
      : [
          <h2 key={name}>
            {name} <span>{sessions.length}</span>
          </h2>,
          ...sessions.map((session) => <Row key={session.id} session={session} identified={identified} />),
        ];
  // One flat list, so that a row keeps the keyboard's focus when it moves to the other group.
  return (
    <nav className="session-list" aria-label="Sessions">
      {[...group("Needs you", urgent), ...group("Sessions", others)]}
    </nav>
  );
}

const Row = memo(function Row({ session, identified }: Props & { session: Session }) {
  const isActive = useFocus(({ active }) => active === session.id);
  return (
    <button
      type="button"
      className="session-row"
      aria-current={isActive}
      onClick={() => goToSession(session.id)}
      {...(identified && { "data-session-id": session.id, "data-state": session.status.state })}
    >
      <span className="line">
        <AgentIcon id={session.agent} />
        <span className="title truncate">{session.title}</span>
        {session.status.unread && <span className="unread" role="img" aria-label="Unread" />}
      </span>
      <span className="line">
        <Folder session={session} />
        <StatusBadge session={session} />
      </span>
      <Detail session={session} />
    </button>
  );
});
