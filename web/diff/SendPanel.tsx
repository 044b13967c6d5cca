import { Send } from "lucide-react";
import { type KeyboardEvent, useEffect, useRef, useState } from "react";
import { useShallow } from "zustand/react/shallow";
import { api, bodyOf, byId } from "../api/client";
import { messageOf } from "../api/failure";
import { ClearAndSend, isClearable, showCleared, UNCONFIRMED } from "../prompts/ClearAndSend";
import { useWorkspace } from "../sessions/store";
import { SelectField } from "../ui/fields";
import { Problem } from "../ui/Message";
import { Note } from "../ui/Note";
import { notify } from "../ui/notices";
import { useAction } from "../ui/useAction";
import { isSubmit, SUBMIT_KEYS } from "./CommentBox";
import { useRead, useReading } from "./reading";
import type { LineComment } from "./types";
import { counted, placeOf, splitPath } from "./wording";

const NOTICE_MS = 5000;

interface Props {
  comments: LineComment[];
  /** The diff's own. */
  session: string;
  onShow(comment: LineComment): void;
  onClose(): void;
}

export function SendPanel({ comments, session, onShow, onClose }: Props) {
  const reading = useReading();
  const remark = useRead((state) => state.remark);
  const unfinished = useRead(({ drafts }) => drafts.filter(({ text }) => text.trim()).length);
  const { agents, problem: listProblem } = useAgents(reading.node);
  const [picked, setPicked] = useState(session);
  // The offer to clear is for the agent whose draft the refusal quotes.
  const [tried, setTried] = useState<string>();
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
      setTried(agent.id);
      const body = { session: agent.id, remark, clear };
      const sent = await bodyOf(api.POST("/api/diffs/{id}/send", { ...byId(reading.node), body }));
      reading.set({ remark: "" });
      const caveat = sent.delivery === "unconfirmed" ? ` ${UNCONFIRMED}` : "";
      const text = `Sent ${counted(sent.comments, "comment")} to “${agent.title}”.${caveat}`;
      showCleared(sent);
      setTimeout(notify({ kind: "info", text }), NOTICE_MS);
      await reading.refresh();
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
    <form
      className="diff-send"
      aria-label="Send comments"
      onSubmit={(event) => event.preventDefault()}
      onKeyDown={onKeyDown}
    >
      <ul>
        {comments.map((comment) => (
          <li key={comment.id}>
            <button type="button" title={comment.path} onClick={() => onShow(comment)}>
              <span className="truncate muted">
                {splitPath(comment.path)[1]}, {placeOf(comment)}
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
          onChange={({ target }) => reading.set({ remark: target.value })}
        />
      </label>
      {unfinished > 0 && <Note text={`${counted(unfinished, "comment")} that you are still writing will stay here.`} />}
      {agents?.length === 0 && (
        <Note text="No agent works in this checkout. Start one here: your comments will wait." />
      )}
      {problem && isClearable(code) && tried === agent?.id ? (
        <Note text={`Not sent. ${problem}`}>
          <ClearAndSend code={code} onClick={() => send(true)} />
        </Note>
      ) : (
        <Problem text={problem ?? listProblem} />
      )}
      <div className="diff-send-row">
        <button
          type="button"
          className="button primary"
          title={SUBMIT_KEYS}
          aria-disabled={!agent || isPending}
          onClick={() => send()}
        >
          <Send size={14} />
          {isPending ? "Sending…" : `Send ${counted(comments.length, "comment")}`}
        </button>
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
        <button type="button" className="button" onClick={onClose}>
          Cancel
        </button>
      </div>
    </form>
  );
}

/** Those of the diff's checkout. Null until they are known. */
function useAgents(node: string) {
  const [ids, setIds] = useState<string[] | null>(null);
  const [problem, setProblem] = useState<string | null>(null);
  const all = useWorkspace(({ sessions }) => Object.keys(sessions).join());
  useEffect(() => {
    if (!all) return setIds([]);
    bodyOf(api.GET("/api/diffs/{id}/agents", byId(node))).then(
      ({ sessions }) => setIds(sessions),
      (error) => setProblem(messageOf(error)),
    );
  }, [node, all]);
  return { agents: useWorkspace(useShallow(({ sessions }) => ids?.flatMap((id) => sessions[id] ?? []))), problem };
}
