/** The text area for a prompt, and the draft behind it. */
import "./dialogs.css";
import type { KeyboardEvent, Ref } from "react";
import { api, bodyOf, counted, type PromptResult, randomId, readDraft, useDraft } from "#core";
import { notify, Problem } from "#core/ui";

export const SUBMIT_KEYS = "mod+enter";
const MAX_LENGTH = 50_000;

interface Props {
  label: string;
  value: string;
  ref?: Ref<HTMLTextAreaElement>;
  readOnly?: boolean;
  onChange(text: string): void;
}

export const isValidPrompt = (text: string) => text.trim() !== "" && text.length <= MAX_LENGTH;

/** Submits a form on Ctrl+Enter or ⌘Enter, since Enter alone makes a new line. */
export function submitOnChord(event: KeyboardEvent<HTMLFormElement>): void {
  if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey) || event.shiftKey) return;
  event.preventDefault();
  if (!event.repeat) event.currentTarget.requestSubmit();
}

export function PromptField({ label, onChange, ...props }: Props) {
  const { length } = props.value;
  return (
    <div className="field">
      <textarea
        rows={4}
        aria-label={label}
        placeholder={label}
        {...props}
        onChange={(event) => onChange(event.target.value)}
      />
      {length > MAX_LENGTH && (
        <Problem
          text={`That is ${counted(length, "character")}, and the limit is ${MAX_LENGTH.toLocaleString("en")}. Shorten it.`}
        />
      )}
    </div>
  );
}

const TIMEOUT_MS = 60_000;
const NO_REPLY = "The server has not replied. Try again: no session will get it twice.";

/** The key lets the server recognise a retry. */
const EMPTY = { text: "", key: "" };

export function usePromptDraft(subject: string) {
  const name = `prompt.${subject}`;
  const [draft, edit, discard] = useDraft(name, EMPTY);
  const setText = (text: string) => (text ? edit({ text, key: randomId() }) : discard());

  /** Takes what was typed while the dialog loaded, and so before the user could see the draft that it replaces. */
  function replaceText(text: string) {
    const run = () => setText(`${draft.text}\n${readDraft(name, EMPTY).text}`.trimEnd());
    const action = { label: "Put it back", run };
    if (draft.text) notify({ kind: "info", text: `Your typing replaced an unsent draft: ${draft.text}`, action });
    setText(text);
  }

  async function send(
    sessions: string[],
    when: "now" | "done",
    shells: string[] = [],
    clear: string[] = [],
  ): Promise<PromptResult[]> {
    const signal = AbortSignal.timeout(TIMEOUT_MS);
    const call = api.POST("/api/prompts", { body: { ...draft, sessions, when, shells, clear }, signal });
    const reply = await bodyOf(call).catch((error) => Promise.reject(signal.aborted ? new Error(NO_REPLY) : error));
    return reply.results;
  }

  /** Clears the draft, unless the user has typed more since it was sent. */
  const clear = () => readDraft(name, EMPTY).key === draft.key && discard();

  return { text: draft.text, setText, replaceText, send, clear };
}
