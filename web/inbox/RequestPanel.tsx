import { TriangleAlert } from "lucide-react";
import { useRef, useState } from "react";
import type { Request, Session } from "../api/types";
import { goToSession } from "../sessions/focus";
import { keepFocus } from "../ui/keepFocus";
import { useAnswering } from "./answers";
import { AllowForSession, Decision, DenyWithReason } from "./Decision";
import { Detail, useWholeDetail, type WholeDetail } from "./Detail";
import { useGuard, useMoves } from "./guard";
import { Questions } from "./Questions";
import { headingOf, risksOf, spellOut } from "./wording";

/** After inbox.css: about as much as its box shows without scrolling. */
const SHORT = { lines: 12, characters: 400 };

/** What an agent asks, and the ways to answer. Key it by the request's id, so that nothing carries over to the next. */
export function RequestPanel({ session, request }: { session: Session; request: Request }) {
  const panel = useRef<HTMLDivElement>(null);
  const moves = useMoves(panel);
  const detail = useWholeDetail(session.id, request);
  const [isExpanded, setExpanded] = useState(false);
  const meaning = `${moves} ${detail.isWhole} ${isExpanded} ${JSON.stringify(request)}`;
  const answering = useAnswering(session, request, useGuard(meaning));
  const { answerable, questions, session_scope } = request;
  const isForm = answerable && questions.length > 0;
  const lines = detail.text.split("\n").length;
  return (
    <div ref={panel} className="request" data-answerable={answerable} data-expanded={isExpanded}>
      {!isForm && <p className="asks">{spellOut(headingOf(request))}</p>}
      {risksOf(request, session.cwd).map((risk) => (
        <p key={risk} className="risk">
          <TriangleAlert size={13} aria-hidden />
          {spellOut(risk)}
        </p>
      ))}
      {detail.text && <Detail text={detail.text} isDiff={request.diff} />}
      {!detail.isWhole && <Missing request={request} detail={detail} />}
      {detail.isWhole && (lines > SHORT.lines || detail.text.length > SHORT.characters) && (
        <button type="button" className="more" onMouseDown={keepFocus} onClick={() => setExpanded(!isExpanded)}>
          {isExpanded
            ? "Show less"
            : `Show more${lines > SHORT.lines ? ` of its ${lines.toLocaleString()} lines` : ""}`}
        </button>
      )}
      {isForm && <Questions questions={questions} answering={answering} />}
      {answerable && !isForm && (
        <>
          <Decision answering={answering} canAllow={detail.isWhole} />
          {session_scope && detail.isWhole && <AllowForSession scope={session_scope} answering={answering} />}
          <DenyWithReason session={session.id} answering={answering} />
        </>
      )}
      {(!answerable || request.too_long) && (
        <div className="answers">
          <button type="button" className="button" onClick={() => goToSession(session.id, { closely: true })}>
            Open terminal
          </button>
        </div>
      )}
    </div>
  );
}

function Missing({ request, detail: { problem, retry } }: { request: Request; detail: WholeDetail }) {
  if (request.too_long) return <p className="hint">This is too long to show whole. Only its terminal can allow it.</p>;
  if (!problem) return <p className="hint">Loading the rest…</p>;
  return (
    <p className="hint" role="alert">
      The rest could not be loaded. {problem}{" "}
      <button type="button" className="more" onClick={retry}>
        Try again
      </button>
    </p>
  );
}
