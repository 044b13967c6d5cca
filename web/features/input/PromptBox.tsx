/** Writes and sends a prompt with photos, or answers an open request with its text. */
import { ArrowUp, Ellipsis } from "lucide-react";
import { type ChangeEvent, type KeyboardEvent, useEffect, useLayoutEffect, useRef } from "react";
import type { AgentRequest, Session } from "#core";
import { Button, keepFocus, Problem, showError, useClickGuard, VERBATIM } from "#core/ui";
import { findAgent, useCatalog } from "../agents/catalog";
import { type Answer, MAX_WORDS_LENGTH, useAnswering } from "../inbox/answers";
import { answerFrom } from "../inbox/requestText";
import { Attachments, attachFiles, attachPasted, PhotoPicker, useAttachments } from "./Attachments";
import { ClearAndSend } from "./ClearAndSend";
import { changeDraft, type OutgoingMessage, useMessageDraft, useSending } from "./drafts";
import type { InputBarProps } from "./InputBar";

export function PromptBox({ session, keys, onSent }: InputBarProps) {
  const { id, machine, agent } = session;
  const box = useRef<HTMLTextAreaElement>(null);
  const { text, photos, tried } = useMessageDraft(id);
  const attachments = useAttachments(id, machine);
  const { uploads } = attachments;
  const { send, isPending, failure, forgetFailure } = useSending(id, tried, (tried) =>
    changeDraft(id, () => ({ tried })),
  );
  // A program with no key for a line break, such as a shell, takes commands.
  const takesCommands = useCatalog((catalog) => findAgent(catalog, agent)?.newline === null, machine);
  const canSend = !isPending && uploads.length === 0 && (text.trim() !== "" || photos.length > 0);

  const hasRequest = session.status.request !== null;

  // biome-ignore lint/correctness/useExhaustiveDependencies: only for when the request goes
  useEffect(() => {
    if (!hasRequest && failure?.code === "dialog_open") forgetFailure();
  }, [hasRequest]);

  // biome-ignore lint/correctness/useExhaustiveDependencies: the text decides the height
  useLayoutEffect(() => {
    if (!box.current) return;
    box.current.style.height = "";
    box.current.style.height = `${box.current.scrollHeight + box.current.offsetHeight - box.current.clientHeight}px`;
  }, [text]);

  async function deliver(message: OutgoingMessage, clear: boolean) {
    if (await send(message, clear)) forgetSent("files" in message ? message.files : []);
  }

  function onAnswered() {
    forgetFailure();
    forgetSent([]);
  }

  function forgetSent(sent: string[]) {
    // Keeps what was added while the message was being sent.
    changeDraft(id, (now) => ({
      text: now.text.startsWith(text) ? now.text.slice(text.length).trimStart() : now.text,
      photos: now.photos.filter(({ path }) => !sent.includes(path)),
    }));
    onSent();
  }

  function submit(clear = false) {
    if (canSend) deliver({ text, files: photos.map(({ path }) => path) }, clear);
  }

  function onChange({ target }: ChangeEvent<HTMLTextAreaElement>) {
    if (keys.takesChange(text, target)) return;
    changeDraft(id, () => ({ text: target.value }));
    if (target.value === "") forgetFailure();
  }

  function onKeyDown(event: KeyboardEvent) {
    if (event.key !== "Enter" || event.nativeEvent.isComposing) return;
    if (!(event.ctrlKey || event.metaKey || (takesCommands && !event.shiftKey))) return;
    event.preventDefault();
    if (takesCommands && text === "" && photos.length + uploads.length === 0) keys.press("enter");
    else submit();
  }

  return (
    <>
      {failure?.code === "dialog_open" ? (
        <AnswerWithDraft session={session} text={text} onAnswered={onAnswered} />
      ) : (
        failure && (
          <div className="input-note row">
            <Problem text={failure.text} />
            <ClearAndSend code={failure.code} onClick={() => submit(true)} />
          </div>
        )
      )}
      <Attachments attachments={attachments} />
      <div className="input-row">
        <PhotoPicker onPick={(files) => attachFiles(id, files)} />
        <textarea
          ref={box}
          className="text-box"
          rows={1}
          aria-label="Message"
          placeholder={keys.ctrl ? "Ctrl and…" : takesCommands ? "Command" : "Message"}
          {...(takesCommands && { ...VERBATIM, enterKeyHint: "send" })}
          value={text}
          onChange={onChange}
          onKeyDown={onKeyDown}
          onPaste={(event) => attachPasted(id, event)}
        />
        <Button
          variant="primary send"
          aria-label={isPending ? "Sending…" : "Send"}
          aria-disabled={!canSend}
          onMouseDown={keepFocus}
          onClick={() => submit()}
        >
          {isPending ? <Ellipsis size={19} /> : <ArrowUp size={19} />}
        </Button>
      </div>
    </>
  );
}

const NEEDS_ANSWER = "Not sent: the agent is waiting for an answer.";

interface Props {
  session: Session;
  text: string;
  onAnswered(): void;
}

/** Offers to answer the open request with a blocked draft. Typed into the dialog, each letter could pick an option. */
function AnswerWithDraft({ session, text, onAnswered }: Props) {
  const { request } = session.status;
  if (!request) return <Problem text="Not sent: the agent was showing a dialog. Send it again once that has gone." />;
  const words = text.trim();
  const fits = words !== "" && words.length <= MAX_WORDS_LENGTH;
  if (request.answerable && request.questions.length <= 1 && fits)
    return <AnswerOffer key={request.id} session={session} request={request} text={words} onAnswered={onAnswered} />;
  const advice = request.answerable ? "Answer it above" : "Answer it with the keys";
  return <Problem text={`${NEEDS_ANSWER} ${advice}, then send this.`} />;
}

function AnswerOffer({ session, request, text, onAnswered }: Props & { request: AgentRequest }) {
  // The draft stays in its box, and this offer may have gone with its request.
  const { sent, isDisabled, send } = useAnswering(session, request, useClickGuard(request.id), showError);
  const [question] = request.questions;
  const answer: Answer = question ? { answers: [answerFrom(question, text)] } : { decision: "deny", reason: text };
  return (
    <div className="input-note row">
      <Problem text={NEEDS_ANSWER} />
      <Button
        aria-disabled={isDisabled}
        onMouseDown={keepFocus}
        onClick={async () => (await send(answer)) && onAnswered()}
      >
        {sent ? "Sending…" : question ? "Answer with it" : "Deny, and tell it why"}
      </Button>
    </div>
  );
}
