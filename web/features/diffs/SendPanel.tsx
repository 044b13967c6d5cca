/** The panel that sends a review's comments to an agent. */
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { Send } from "lucide-react";
import { type KeyboardEvent, useEffect, useRef, useState } from "react";
import { api, bodyOf, byId, counted, type LineComment, useAction } from "#core";
import { Button, Callout, Form, notifyBriefly, Problem, SelectField } from "#core/ui";
import { ClearAndSend, isClearable, showCleared, UNCONFIRMED } from "../input/ClearAndSend";
import { useSessionStore } from "../sessions/sessions";
import { isSubmit, SUBMIT_HINT } from "./CommentBox";
import { type DiffState, useDiffState, useDiffStore } from "./DiffState";
import { describeRange, splitPath } from "./labels";

const NOTICE_MS = 5000;

interface Props {
  comments: LineComment[];
  /** The session that the diff was opened for. */
  session: string;
  onShow(comment: LineComment): void;
  onClose(): void;
}

export function SendPanel({ comments, session, onShow, onClose }: Props) {
  const diffState = useDiffState();
  const remark = useDiffStore((state) => state.remark);
  const unfinished = useDiffStore(({ drafts }) => drafts.filter(({ text }) => text.trim()).length);
  const { agents, problem: listProblem } = useAgents(diffState);
  const [picked, setPicked] = useState(session);
  // The offer to clear applies only to the agent that refused.
  const [refusedBy, setRefusedBy] = useState<string>();
  const { run, isPending, problem, code } = useAction();
  const field = useRef<HTMLTextAreaElement>(null);
  const agent = agents?.find(({ id }) => id === picked) ?? agents?.[0];
  // The remark is optional, and not worth half of a phone's screen for its keyboard.
  useEffect(() => {
    if (!matchMedia("(pointer: coarse)").matches) field.current?.focus({ preventScroll: true });
  }, []);

  function send(clear = false) {
    if (!agent) return;
    run(async () => {
      setRefusedBy(agent.id);
      const body = { ...diffState.scope, session: agent.id, remark, clear };
      const sent = await bodyOf(api.POST("/api/diffs/{id}/send", { ...byId(diffState.node), body }));
      diffState.set({ remark: "" });
      const caveat = sent.delivery === "unconfirmed" ? ` ${UNCONFIRMED}` : "";
      const text = `Sent ${counted(sent.comments, "comment")} to “${agent.title}”.${caveat}`;
      showCleared(sent);
      notifyBriefly({ kind: "info", text }, NOTICE_MS);
      await diffState.refresh();
      onClose();
    });
  }

  function onKeyDown(event: KeyboardEvent) {
    if (isSubmit(event)) send();
    else if (event.key === "Escape") onClose();
    else return;
    event.stopPropagation();
  }

  return (
    <Form className="diff-send stack" aria-label="Send comments" onKeyDown={onKeyDown}>
      <ul>
        {comments.map((comment) => (
          <li key={comment.id}>
            <button className="line ghost" type="button" title={comment.path} onClick={() => onShow(comment)}>
              <span className="truncate muted">
                {splitPath(comment.path)[1]}, {describeRange(comment)}
              </span>
              {comment.outdated && <span className="diff-tag outdated">outdated</span>}
              <span className="truncate">{comment.text}</span>
            </button>
          </li>
        ))}
      </ul>
      <label className="field">
        Overall remark (optional)
        <textarea
          ref={field}
          rows={2}
          value={remark}
          onChange={({ target }) => diffState.set({ remark: target.value })}
        />
      </label>
      {unfinished > 0 && (
        <Callout text={`${counted(unfinished, "comment")} that you are still writing will stay here.`} />
      )}
      {agents?.length === 0 && (
        <Callout text="No agent works in this checkout. Start one here: your comments will wait." />
      )}
      {problem && isClearable(code) && refusedBy === agent?.id ? (
        <Callout text={`Not sent. ${problem}`}>
          <ClearAndSend code={code} onClick={() => send(true)} />
        </Callout>
      ) : (
        <Problem text={problem ?? listProblem} />
      )}
      <div className="diff-send-row line">
        <Button variant="primary" title={SUBMIT_HINT} aria-disabled={!agent || isPending} onClick={() => send()}>
          <Send size={14} />
          {isPending ? "Sending…" : `Send ${counted(comments.length, "comment")}`}
        </Button>
        {agent && (
          <SelectField label="Agent" value={agent.id} onChange={setPicked}>
            {agents?.map(({ id, title, status }) => (
              <option key={id} value={id}>
                {title}
                {status.state === "exited" && " (exited)"}
              </option>
            ))}
          </SelectField>
        )}
        <Button onClick={onClose}>Cancel</Button>
      </div>
    </Form>
  );
}

/** Returns the agents in the diff's checkout. Undefined while loading. */
function useAgents(diffState: DiffState) {
  const { sessions } = useSessionStore();
  const { data, error } = useQuery({
    // Any session that opens or closes may change the answer.
    queryKey: ["diff-agents", ...diffState.key, Object.keys(sessions)],
    queryFn: () => bodyOf(api.GET("/api/diffs/{id}/agents", diffState.query({}))),
    placeholderData: keepPreviousData,
  });
  return { agents: data?.sessions.flatMap((id) => sessions[id] ?? []), problem: error?.message };
}
