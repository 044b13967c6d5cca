/** The form that answers an agent's questions. */

import { type SyntheticEvent, useId, useState } from "react";
import type { Question } from "../../core/api";
import { keepFocus } from "../../core/ui";
import { type Answering, MAX_WORDS_LENGTH } from "./answers";
import { answerFrom } from "./requestText";

interface AnswerDraft {
  chosen: string[];
  words: string;
}

const BLANK: AnswerDraft = { chosen: [], words: "" };

export function Questions({ questions, answering }: { questions: Question[]; answering: Answering }) {
  const [drafts, setDrafts] = useState<Record<number, AnswerDraft>>({});
  const answers = questions.map((question, index) => {
    const { chosen, words } = drafts[index] ?? BLANK;
    return words.trim() ? [...new Set([...chosen, ...answerFrom(question, words)])] : chosen;
  });
  const isComplete = answers.every((answer) => answer.length > 0);
  const isOneClick = questions.length === 1 && !questions[0]?.multiple;

  function submit(event: SyntheticEvent) {
    event.preventDefault();
    if (isComplete) answering.send({ answers });
  }

  return (
    <form className={isOneClick ? "questions one-click" : "questions"} onSubmit={submit}>
      {questions.map((question, index) => (
        <QuestionFields
          // biome-ignore lint/suspicious/noArrayIndexKey: they never move, and two may have the same words
          key={index}
          question={question}
          draft={drafts[index] ?? BLANK}
          onChange={(draft) => setDrafts({ ...drafts, [index]: draft })}
          oneClick={isOneClick ? answering : undefined}
        />
      ))}
      <button
        type="submit"
        className="button primary"
        aria-live="polite"
        aria-disabled={answering.isDisabled || !isComplete}
      >
        {answering.sent ? "Sending…" : "Send"}
      </button>
    </form>
  );
}

interface Props {
  question: Question;
  draft: AnswerDraft;
  onChange(draft: AnswerDraft): void;
  /** Given when a click on an option is the whole answer. */
  oneClick?: Answering;
}

function QuestionFields({
  question: { text, options, multiple },
  draft: { chosen, words },
  onChange,
  oneClick,
}: Props) {
  const name = useId();

  function toggle(label: string) {
    if (!multiple) onChange({ chosen: [label], words: "" });
    else
      onChange({
        chosen: chosen.includes(label) ? chosen.filter((each) => each !== label) : [...chosen, label],
        words,
      });
  }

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
          <button
            key={label}
            type="button"
            className="option"
            aria-disabled={oneClick.isDisabled}
            onMouseDown={keepFocus}
            onClick={() => oneClick.send({ answers: [[label]] })}
          >
            {caption}
          </button>
        ) : (
          <label key={label} className="option">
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
        maxLength={MAX_WORDS_LENGTH}
        value={words}
        onChange={(event) => onChange({ chosen: multiple ? chosen : [], words: event.target.value })}
      />
    </fieldset>
  );
}
