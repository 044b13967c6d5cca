import { create } from "zustand";
import { api, byId } from "../api/client";
import { messageOf, Refusal } from "../api/failure";
import { randomId } from "../api/tab";
import type { Request, Session } from "../api/types";
import { useAbsence } from "../machines/machines";
import { goToSession } from "../sessions/focus";
import { notify } from "../ui/notices";

export type Answer =
  { decision: "allow"; for_session?: true } | { decision: "deny"; reason?: string } | { answers: string[][] };

/** The server takes no more of a reason or of one's own words. */
export const MAX_WORDS_LENGTH = 4000;
/** Words may be typed key by key, or follow as a prompt. A dead link would keep the buttons busy for ever. */
const TIMEOUT_MS = 30_000;
const TIMEOUT_WITH_WORDS_MS = 90_000;
const NO_REPLY = "The server has not replied. If the request is still shown once it is back, answer again.";

/** By request. A row and a card may show the same one. */
const useOnTheirWay = create<Record<string, Answer>>(() => ({}));

export interface Answering {
  /** The answer that is on its way. */
  sent: Answer | undefined;
  isDisabled: boolean;
  /** Resolves to whether the agent has all of it. A failure has been shown by then. */
  send(answer: Answer): Promise<boolean>;
}

type OnFailure = (text: string, answer: Answer, code: unknown) => void;

/** Answers the request that is drawn, never whichever is open by then. */
export function useAnswering(session: Session, request: Request, isGuarded: boolean, onFailure?: OnFailure): Answering {
  const key = `${session.id} ${request.id}`;
  const sent = useOnTheirWay((answers) => answers[key]);
  const isAbsent = useAbsence(session.machine) !== undefined;

  async function send(answer: Answer) {
    if (isGuarded || isAbsent || useOnTheirWay.getState()[key]) return false;
    useOnTheirWay.setState({ [key]: answer });
    const signal = AbortSignal.timeout("answers" in answer || "reason" in answer ? TIMEOUT_WITH_WORDS_MS : TIMEOUT_MS);
    try {
      const body = { request: request.id, ...answer };
      await api.POST("/api/sessions/{id}/answer", { ...byId(session.id), body, signal });
      return true;
    } catch (error) {
      const text = signal.aborted ? NO_REPLY : messageOf(error);
      const code = error instanceof Refusal ? error.code : undefined;
      if (onFailure) onFailure(text, answer, code);
      else notifyFailure(session, text, answer, code);
      return false;
    } finally {
      useOnTheirWay.setState(({ [key]: _, ...others }) => others, true);
    }
  }

  return { sent, isDisabled: isGuarded || isAbsent || sent !== undefined, send };
}

/** Not in the row, which may have gone with its request. So the notice also holds a reason that was not delivered. */
function notifyFailure(session: Session, text: string, answer: Answer, code: unknown) {
  const reason = "reason" in answer ? answer.reason : undefined;
  if (reason && (code === "reason_not_sent" || code === "stale_request")) return offerPrompt(session, text, reason);
  const action = { label: "Open terminal", run: () => goToSession(session.id, { closely: true }) };
  notify({ kind: "error", text: `${session.title}: ${text}${reason ? ` You wrote: ${reason}` : ""}`, action });
}

function offerPrompt(session: Session, failure: string, reason: string, key = randomId()) {
  const body = { text: `About your last tool call: ${reason}`, key };
  const run = () =>
    api
      .POST("/api/sessions/{id}/prompt", { ...byId(session.id), body })
      .catch((error) => offerPrompt(session, messageOf(error), reason, key));
  const text = `${session.title}: ${failure} You wrote: ${reason}`;
  notify({ kind: "error", text, action: { label: "Send as a prompt", run } });
}
