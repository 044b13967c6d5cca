import type { Rect } from "@xyflow/react";
import { CornerDownRight, TriangleAlert } from "lucide-react";
import { useLayoutEffect, useRef, useState } from "react";
import type { Request, Session } from "../api/types";
import { Checkout } from "../git/Checkout";
import { useAnswering } from "../inbox/answers";
import { Decision } from "../inbox/Decision";
import { useGuard } from "../inbox/guard";
import { spellOut, textOf } from "../inbox/wording";
import { AgentIcon } from "../launch/AgentIcon";
import { Folder } from "../sessions/Detail";
import { goToSession } from "../sessions/focus";
import { StatusBadge } from "../status/StatusBadge";
import { UsageMeter } from "../status/UsageMeter";
import { newsOf } from "../status/wording";
import { useLargeFont } from "./sight";

/** In ems, after card.css: the height of all that is always there and of one line more, and the least widths. */
const FRAME = 6.3;
const LINE = 1.17;
const WIDTH_FOR_METER = 15;
const WIDTH_FOR_ANSWERS = 18;
const WIDTH_OF_GUESS = 3.5;

/** What a node shows when it is too far away to read. */
export function Card({ session, x, y, width, height }: { session: Session } & Rect) {
  const fontSize = Math.min(useLargeFont(), 0.075 * width, 0.13 * height);
  const { status, subagents, warning } = session;
  const { request } = status;
  const room = Math.floor((height / fontSize - FRAME) / LINE);
  const hasNote = (warning !== null || subagents.length > 0) && room > 1;
  const lines = Math.max(1, hasNote ? room - 1 : room);
  const news = request ? spellOut(textOf(request, session.cwd)) : newsOf(session);

  const text = useRef<HTMLSpanElement>(null);
  const [isWhole, setWhole] = useState(false);
  useLayoutEffect(() => setWhole(text.current !== null && text.current.scrollHeight <= text.current.clientHeight + 1));
  // Nobody should allow what they cannot read in full.
  const showsAll = isWhole && request?.questions.length === 0 && !request.cut && !request.too_long;

  return (
    <div className="card" style={{ fontSize }}>
      <button type="button" className="card-text" onClick={({ shiftKey }) => shiftKey || goToSession(session.id)}>
        <span className="line">
          <AgentIcon id={session.agent} machine={session.machine} size="1.2em" />
          <span className="title truncate">{session.title}</span>
        </span>
        <span className="line">
          <Folder session={session} hasBranch />
          <Checkout session={session} />
          {width >= WIDTH_FOR_METER * fontSize && <UsageMeter usage={session.usage} isBrief />}
        </span>
        <span
          ref={text}
          className={request || status.state === "error" ? "detail" : "detail said"}
          style={{ WebkitLineClamp: lines }}
        >
          {news}
        </span>
        {hasNote && <CardNote session={session} />}
        <StatusBadge session={session} />
      </button>
      {showsAll &&
        request.answerable &&
        width >= (WIDTH_FOR_ANSWERS + (status.guess ? WIDTH_OF_GUESS : 0)) * fontSize && (
          <CardDecision key={`${request.id} ${x} ${y}`} session={session} request={request} />
        )}
    </div>
  );
}

function CardNote({ session: { warning, subagents } }: { session: Session }) {
  const count = subagents.length > 1 ? `${subagents.length} subagents: ` : "";
  return (
    <span className="line card-note">
      {warning ? <TriangleAlert size="1em" className="agent-warning" /> : <CornerDownRight size="1em" />}
      <span className="truncate">{warning ?? count + subagents.map(({ title }) => title).join(", ")}</span>
    </span>
  );
}

function CardDecision({ session, request }: { session: Session; request: Request }) {
  return <Decision answering={useAnswering(session, request, useGuard(JSON.stringify(request)))} />;
}
