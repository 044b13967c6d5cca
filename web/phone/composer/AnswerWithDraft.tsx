import type { Request, Session } from "../../api/types";
import { type Answer, MAX_WORDS_LENGTH, useAnswering } from "../../inbox/answers";
import { useGuard } from "../../inbox/guard";
import { answerFrom } from "../../inbox/wording";
import { keepFocus } from "../../ui/keepFocus";
import { Problem } from "../../ui/Message";
import { notify } from "../../ui/notices";

const WAITS = "Not sent: the agent is waiting for an answer.";

interface Props {
  session: Session;
  text: string;
  onAnswered(): void;
}

/** For a draft that a dialog has kept from being sent. It is never typed there, where each letter could pick an option. */
export function AnswerWithDraft({ session, text, onAnswered }: Props) {
  const { request } = session.status;
  if (!request) return <Problem text="Not sent: the agent was showing a dialog. Send it again once that has gone." />;
  const words = text.trim();
  const fits = words !== "" && words.length <= MAX_WORDS_LENGTH;
  if (request.answerable && request.questions.length <= 1 && fits)
    return <Offer key={request.id} session={session} request={request} text={words} onAnswered={onAnswered} />;
  const advice = request.answerable ? "Answer it above" : "Answer it with the keys";
  return <Problem text={`${WAITS} ${advice}, then send this.`} />;
}

function Offer({ session, request, text, onAnswered }: Props & { request: Request }) {
  // The draft stays in its box, and this offer may have gone with its request.
  const onFailure = (failure: string) => notify({ kind: "error", text: failure });
  const { sent, isDisabled, send } = useAnswering(session, request, useGuard(request.id), onFailure);
  const [question] = request.questions;
  const answer: Answer = question ? { answers: [answerFrom(question, text)] } : { decision: "deny", reason: text };
  return (
    <div className="composer-note">
      <Problem text={WAITS} />
      <button
        type="button"
        className="button"
        aria-disabled={isDisabled}
        onMouseDown={keepFocus}
        onClick={async () => (await send(answer)) && onAnswered()}
      >
        {sent ? "Sending…" : question ? "Answer with it" : "Deny, and tell it why"}
      </button>
    </div>
  );
}
