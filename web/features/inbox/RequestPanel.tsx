/** Shows what an agent is asking, with the controls to answer it. */
import { useQuery } from "@tanstack/react-query";
import { TriangleAlert } from "lucide-react";
import { memo, useRef, useState } from "react";
import { type AgentRequest, api, bodyOf, goToNode, type Session } from "#core";
import { Button, keepFocus, useClickGuard, useMoveCount } from "#core/ui";
import { AllowForSession, Decision, DenyWithReason, Questions } from "./answerControls";
import { useAnswering } from "./answers";
import { escapeInvisible, requestHeading, requestRisks } from "./requestText";

/** About as much as the box in request.css shows without scrolling. */
const SHORT = { lines: 12, characters: 400 };

/** Key this by the request's id, so that no state carries over to the next request. */
export function RequestPanel({ session, request }: { session: Session; request: AgentRequest }) {
  const panel = useRef<HTMLDivElement>(null);
  const moves = useMoveCount(panel);
  const detail = useFullDetail(session.id, request);
  const [isExpanded, setExpanded] = useState(false);
  const meaning = `${moves} ${detail.isWhole} ${isExpanded} ${JSON.stringify(request)}`;
  const answering = useAnswering(session, request, useClickGuard(meaning));
  const { answerable, questions, session_scope } = request;
  const isForm = answerable && questions.length > 0;
  const lines = detail.text.split("\n").length;
  return (
    <div ref={panel} className="request stack" data-answerable={answerable} data-expanded={isExpanded}>
      {!isForm && <p className="request-heading">{escapeInvisible(requestHeading(request))}</p>}
      {requestRisks(request, session.cwd).map((risk) => (
        <p key={risk} className="risk">
          <TriangleAlert size={13} aria-hidden />
          {escapeInvisible(risk)}
        </p>
      ))}
      {detail.text && <RequestDetail text={detail.text} isDiff={request.diff} />}
      {!detail.isWhole && <TruncationHint request={request} detail={detail} />}
      {detail.isWhole && (lines > SHORT.lines || detail.text.length > SHORT.characters) && (
        <button type="button" className="more" onMouseDown={keepFocus} onClick={() => setExpanded(!isExpanded)}>
          {isExpanded
            ? "Show less"
            : `Show more${lines > SHORT.lines ? ` of its ${lines.toLocaleString()} lines` : ""}`}
        </button>
      )}
      {isForm && <Questions session={session.id} questions={questions} answering={answering} />}
      {answerable && !isForm && (
        <>
          <Decision answering={answering} canAllow={detail.isWhole} />
          {session_scope && detail.isWhole && <AllowForSession scope={session_scope} answering={answering} />}
          <DenyWithReason session={session.id} answering={answering} />
        </>
      )}
      {(!answerable || request.too_long) && (
        <div className="answers">
          <Button onClick={() => goToNode(session.id, { toRead: true })}>Open terminal</Button>
        </div>
      )}
    </div>
  );
}

function TruncationHint({ request, detail: { problem, retry } }: { request: AgentRequest; detail: FullDetail }) {
  if (request.too_long)
    return <p className="hint">This is too long to show in full. To allow it, open the terminal.</p>;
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

const LINE_KINDS: Record<string, string> = { "+": "added", "-": "removed", "@": "hunk", "\\": "hunk", " ": "context" };

/** A request's command or plan as plain text, or its diff in colours. */
const RequestDetail = memo(function RequestDetail({ text, isDiff }: { text: string; isDiff: boolean }) {
  // Windows line endings would otherwise be escaped on every line.
  const shown = escapeInvisible(isDiff ? text.replace(/\r(?=\n|$)/g, "␍") : text);
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
    <pre tabIndex={0} className={isDiff ? "changes" : undefined}>
      {isDiff
        ? shown.split("\n").map((line, index) => (
            // biome-ignore lint/suspicious/noArrayIndexKey: the lines never move
            <span key={index} data-line={LINE_KINDS[line[0] ?? " "] ?? "file"}>
              {`${line}\n`}
            </span>
          ))
        : shown}
    </pre>
  );
});

interface FullDetail {
  text: string;
  isWhole: boolean;
  problem?: string;
  retry(): void;
}

/** Fetches the rest of a long request, of which a status carries only the start. */
function useFullDetail(session: string, { id, detail, cut, too_long }: AgentRequest): FullDetail {
  const params = { path: { id: session, request: id } };
  const { data, error, refetch } = useQuery({
    queryKey: ["request", session, id],
    queryFn: ({ signal }) => bodyOf(api.GET("/api/sessions/{id}/requests/{request}", { params, signal })),
    enabled: cut && !too_long,
    staleTime: Infinity,
  });
  const isWhole = !too_long && (!cut || data !== undefined);
  return { text: data?.detail ?? detail, isWhole, problem: error?.message, retry: () => refetch() };
}
