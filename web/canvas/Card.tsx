import { useViewportStore } from "@xyflow/react";
import type { Session } from "../api/types";
import { AgentIcon } from "../launch/AgentIcon";
import { Detail, Folder } from "../sessions/Detail";
import { goToSession } from "../sessions/focus";
import { StatusBadge } from "../sessions/StatusBadge";

/** Text keeps this size on screen as the canvas shrinks, until the card is too small for it. */
const SCREEN_FONT_SIZE = 15;
/** Steps in canvas pixels, so that cards are not laid out again on every frame of a zoom. */
const FONT_STEP = 4;

/** What a node shows when it is too far away to read. */
export function Card({ session }: { session: Session }) {
  const size = useViewportStore(({ transform }) => Math.round(SCREEN_FONT_SIZE / transform[2] / FONT_STEP) * FONT_STEP);
  const { state, reason } = session.status;
  return (
    <button type="button" className="card" onClick={() => goToSession(session.id)}>
      <span className="card-text" style={{ fontSize: `min(${size}px, 9cqw, 13cqh)` }}>
        <span className="line">
          <AgentIcon id={session.agent} size="1.2em" />
          <span className="title truncate">{session.title}</span>
        </span>
        <Folder session={session} />
        <Detail session={session} />
        {(state === "working" || state === "done") && <span className="detail truncate said">{reason}</span>}
        <StatusBadge session={session} />
      </span>
    </button>
  );
}
