/** The summary that a session shows when the canvas is zoomed out too far to read its terminal. */
import type { Rect } from "@xyflow/react";
import { CornerDownRight, TriangleAlert } from "lucide-react";
import { useLayoutEffect, useRef, useState } from "react";
import { type AgentRequest, goToNode, type Session, SlotItems } from "#core";
import { useClickGuard } from "#core/ui";
import { AgentIcon } from "../agents/AgentIcon";
import { Decision } from "../inbox/answerControls";
import { useAnswering } from "../inbox/answers";
import { escapeInvisible, requestText } from "../inbox/requestText";
import { SessionFolder } from "../sessions/SessionHeader";
import { cardSummary, StatusBadge } from "../status/StatusBadge";
import { UsageMeter } from "../status/UsageMeter";
import { useCardFontSize } from "./detailLevel";
import { cardItems } from "./registries";

/** In ems, matching card.css: the height of the fixed parts plus one line, then the minimum widths. */
const FIXED_HEIGHT = 6.3;
const LINE_HEIGHT = 1.17;
const WIDTH_FOR_METER = 15;
const WIDTH_FOR_ANSWERS = 18.5;
const WIDTH_OF_GUESS = 3.5;

export function SessionCard({ session, x, y, width, height }: { session: Session } & Rect) {
  const fontSize = Math.min(useCardFontSize(), 0.075 * width, 0.13 * height);
  const { status, subagents, warning } = session;
  const { request } = status;
  const room = Math.floor((height / fontSize - FIXED_HEIGHT) / LINE_HEIGHT);
  const hasNote = (warning !== null || subagents.length > 0) && room > 1;
  const lines = Math.max(1, hasNote ? room - 1 : room);
  const summary = request ? escapeInvisible(requestText(request, session.cwd)) : cardSummary(session);

  const text = useRef<HTMLSpanElement>(null);
  const [isWhole, setWhole] = useState(false);
  useLayoutEffect(() => setWhole(text.current !== null && text.current.scrollHeight <= text.current.clientHeight + 1));
  // Nobody should allow what they cannot read in full.
  const showsAll = isWhole && request?.questions.length === 0 && !request.cut && !request.too_long;
  const isWide = width >= (WIDTH_FOR_ANSWERS + (status.guess ? WIDTH_OF_GUESS : 0)) * fontSize;
  const hasAnswers = showsAll && request.answerable && isWide;

  return (
    <div className="card" style={{ fontSize }}>
      <button type="button" className="card-text column" onClick={({ shiftKey }) => shiftKey || goToNode(session.id)}>
        <span className="line">
          <AgentIcon id={session.agent} machine={session.machine} size="1.2em" />
          <span className="title truncate">{session.title}</span>
        </span>
        <span className="line">
          <SessionFolder session={session} hasBranch />
          <SlotItems slot={cardItems} session={session} />
          {width >= WIDTH_FOR_METER * fontSize && <UsageMeter usage={session.usage} isBrief />}
        </span>
        <span
          ref={text}
          className={request || status.state === "error" ? "status-summary" : "status-summary last-message"}
          style={{ WebkitLineClamp: lines }}
        >
          {summary}
        </span>
        {hasNote && <CardNote session={session} />}
        <StatusBadge session={session} isBrief={hasAnswers} />
      </button>
      {hasAnswers && <CardDecision key={`${request.id} ${x} ${y}`} session={session} request={request} />}
    </div>
  );
}

function CardNote({ session: { warning, subagents } }: { session: Session }) {
  const count = subagents.length > 1 ? `${subagents.length} subagents: ` : "";
  return (
    <span className="line card-note muted">
      {warning ? <TriangleAlert size="1em" className="agent-warning" /> : <CornerDownRight size="1em" />}
      <span className="truncate">{warning ?? count + subagents.map(({ title }) => title).join(", ")}</span>
    </span>
  );
}

function CardDecision({ session, request }: { session: Session; request: AgentRequest }) {
  return <Decision answering={useAnswering(session, request, useClickGuard(JSON.stringify(request)))} />;
}
