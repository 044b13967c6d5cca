import { create } from "zustand";
import { api, bodyOf } from "../api/client";
import { randomId } from "../api/tab";
import type { Schemas } from "../api/types";

export type Result = Schemas["PromptResult"];

const TIMEOUT_MS = 60_000;
const NO_REPLY = "The server has not replied. Try again: nobody will get it twice.";

/** They outlive their dialogs, so that Esc costs nothing. By its key the server knows one that it has had. */
const useDrafts = create<Record<string, { text: string; key: string }>>(() => ({}));

export function useDraft(name: string) {
  const draft = useDrafts((drafts) => drafts[name]);
  const setText = (text: string) => useDrafts.setState({ [name]: { text, key: randomId() } });

  async function send(
    sessions: string[],
    when: "now" | "done",
    shells: string[] = [],
    clear: string[] = [],
  ): Promise<Result[]> {
    const signal = AbortSignal.timeout(TIMEOUT_MS);
    const call = api.POST("/api/prompts", { body: { text: "", ...draft, sessions, when, shells, clear }, signal });
    const reply = await bodyOf(call).catch((error) => Promise.reject(signal.aborted ? new Error(NO_REPLY) : error));
    return reply.results;
  }

  /** Unless the user has typed on since it was sent. */
  const clear = () => useDrafts.getState()[name] === draft && setText("");

  return { text: draft?.text ?? "", setText, send, clear };
}
