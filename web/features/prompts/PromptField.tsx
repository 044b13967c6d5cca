/** The text area for a prompt, and the draft behind it. */
import "./dialogs.css";
import type { KeyboardEvent, Ref } from "react";
import { create } from "zustand";
import { api, bodyOf, counted, type PromptResult, randomId } from "#core";
import { Problem } from "#core/ui";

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
          text={`That is ${counted(length, "character")}, and the limit is ${MAX_LENGTH.toLocaleString("en")}.`}
        />
      )}
    </div>
  );
}

const TIMEOUT_MS = 60_000;
const NO_REPLY = "The server has not replied. Try again: no session will get it twice.";

/** Drafts outlive their dialogs, so that Esc loses nothing. The key lets the server recognise a retry. */
const useDrafts = create<Record<string, { text: string; key: string }>>(() => ({}));

export function usePromptDraft(name: string) {
  const draft = useDrafts((drafts) => drafts[name]);
  const setText = (text: string) => useDrafts.setState({ [name]: { text, key: randomId() } });

  async function send(
    sessions: string[],
    when: "now" | "done",
    shells: string[] = [],
    clear: string[] = [],
  ): Promise<PromptResult[]> {
    const signal = AbortSignal.timeout(TIMEOUT_MS);
    const call = api.POST("/api/prompts", { body: { text: "", ...draft, sessions, when, shells, clear }, signal });
    const reply = await bodyOf(call).catch((error) => Promise.reject(signal.aborted ? new Error(NO_REPLY) : error));
    return reply.results;
  }

  /** Clears the draft, unless the user has typed more since it was sent. */
  const clear = () => useDrafts.getState()[name] === draft && setText("");

  return { text: draft?.text ?? "", setText, send, clear };
}
