/** The controls that allow or deny a permission request, or answer an agent's questions. */
import { useId } from "react";
import { type Question, toggled, useDraft } from "#core";
import { Button, Form, keepFocus } from "#core/ui";
import { type Answer, type Answering, reasonDraft } from "./answers";
import { answerFrom, escapeInvisible } from "./requestText";

interface Props {
  answering: Answering;
  /** False until the whole request can be read. */
  canAllow?: boolean;
}

/** Returns the props of a button that sends `answer`. */
function sending({ isDisabled, send }: Answering, answer: Answer) {
  return { "aria-disabled": isDisabled, onMouseDown: keepFocus, onClick: () => send(answer) };
}

export function Decision({ answering, canAllow = true }: Props) {
  const { sent } = answering;
  const chosen = sent && "decision" in sent && Object.keys(sent).length === 1 ? sent.decision : null;

  return (
    <div className="answers nodrag" aria-live="polite">
      {canAllow && (
        <Button variant="primary" {...sending(answering, { decision: "allow" })}>
          {chosen === "allow" ? "Allowing…" : "Allow"}
        </Button>
      )}
      <Button {...sending(answering, { decision: "deny" })}>{chosen === "deny" ? "Denying…" : "Deny"}</Button>
    </div>
  );
}

export function AllowForSession({ scope, answering }: { scope: string; answering: Answering }) {
  const { sent } = answering;
  return (
    <button type="button" className="option line" {...sending(answering, { decision: "allow", for_session: true })}>
      <span>
        {sent && "for_session" in sent ? "Allowing…" : "Allow for this session"}{" "}
        <small>Covers {escapeInvisible(scope)}</small>
      </span>
    </button>
  );
}

export function DenyWithReason({ session, answering }: { session: string; answering: Answering }) {
  const [{ text }, edit, discard] = useDraft(reasonDraft(session), { text: "" });
  const reason = text.trim();

  async function submit() {
    if (reason && !answering.isDisabled && (await answering.send({ decision: "deny", reason }))) discard();
  }

  return (
    <Form className="reason" onSubmit={submit}>
      <input
        className="free-text"
        aria-label="Deny, and tell it why"
        placeholder="Deny, and tell it why…"
        autoComplete="off"
        enterKeyHint="send"
        value={text}
        onChange={({ target }) => edit({ text: target.value })}
      />
      {reason && (
        <Button type="submit" aria-live="polite" aria-disabled={answering.isDisabled}>
          {answering.sent && "reason" in answering.sent ? "Sending…" : "Send"}
        </Button>
      )}
    </Form>
  );
}

interface AnswerDraft {
  chosen: string[];
  words: string;
}

const BLANK: AnswerDraft = { chosen: [], words: "" };

interface QuestionsProps {
  session: string;
  questions: Question[];
  answering: Answering;
}

export function Questions({ session, questions, answering: given }: QuestionsProps) {
  // Named by what is asked, since the same questions can get a new request id.
  const name = `answers.${session}.${questions.map(({ text }) => text.slice(0, 100)).join()}`;
  const [{ drafts }, edit, discard] = useDraft(name, { drafts: {} as Record<number, AnswerDraft> });
  const answering = { ...given, send };

  async function send(answer: Answer) {
    const isSent = await given.send(answer);
    if (isSent) discard();
    return isSent;
  }

  const answers = questions.map((question, index) => {
    const { chosen: kept, words } = drafts[index] ?? BLANK;
    const chosen = kept.filter((label) => question.options.some((option) => option.label === label));
    return words.trim() ? [...new Set([...chosen, ...answerFrom(question, words)])] : chosen;
  });
  const isComplete = answers.every((answer) => answer.length > 0);
  const isOneClick = questions.length === 1 && !questions[0]?.multiple;

  function submit() {
    if (isComplete) answering.send({ answers });
  }

  return (
    <Form className={isOneClick ? "questions one-click" : "questions"} onSubmit={submit}>
      {questions.map((question, index) => (
        <QuestionFields
          // biome-ignore lint/suspicious/noArrayIndexKey: they never move, and two may have the same words
          key={index}
          question={question}
          draft={drafts[index] ?? BLANK}
          onChange={(draft) => edit({ drafts: { ...drafts, [index]: draft } })}
          oneClick={isOneClick ? answering : undefined}
        />
      ))}
      <Button type="submit" variant="primary" aria-live="polite" aria-disabled={answering.isDisabled || !isComplete}>
        {answering.sent ? "Sending…" : "Send"}
      </Button>
    </Form>
  );
}

interface QuestionFieldsProps {
  question: Question;
  draft: AnswerDraft;
  onChange(draft: AnswerDraft): void;
  oneClick?: Answering;
}

function QuestionFields({ question, draft: { chosen, words }, onChange, oneClick }: QuestionFieldsProps) {
  const { text, options, multiple } = question;
  const name = useId();

  const toggle = (label: string) =>
    onChange(multiple ? { chosen: toggled(chosen, label), words } : { chosen: [label], words: "" });

  return (
    <fieldset>
      <legend className="request-heading">{text}</legend>
      {options.map(({ label, description }) => {
        const caption = (
          <span key="caption">
            {label} {description && <small>{description}</small>}
          </span>
        );
        return oneClick ? (
          <button key={label} type="button" className="option line" {...sending(oneClick, { answers: [[label]] })}>
            {caption}
          </button>
        ) : (
          <label key={label} className="option line">
            <input
              type={multiple ? "checkbox" : "radio"}
              name={name}
              checked={chosen.includes(label)}
              onChange={() => toggle(label)}
            />
            {caption}
          </label>
        );
      })}
      <input
        className="free-text"
        aria-label="Your own words"
        placeholder="Your own words"
        autoComplete="off"
        value={words}
        onChange={(event) => onChange({ chosen: multiple ? chosen : [], words: event.target.value })}
      />
    </fieldset>
  );
}
