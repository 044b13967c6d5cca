/** Sends the answer to a request, from a button or from the palette. */
import { Check, X } from "lucide-react";
import { create } from "zustand";
import {
  type AgentRequest,
  api,
  byId,
  type Command,
  codeOf,
  discardDraft,
  goToNode,
  messageOf,
  randomId,
  type Session,
  showSidebar,
} from "#core";
import { dismissTopic, notify, notifyBriefly, showError } from "#core/ui";
import { useOfflineMachine } from "../machines";
import { escapeInvisible, requestText } from "./requestText";

export type Answer =
  { decision: "allow"; for_session?: true } | { decision: "deny"; reason?: string } | { answers: string[][] };

/** The server's limit for a reason or a typed answer. */
export const MAX_WORDS_LENGTH = 4000;
/**
 * Without a timeout, a dead connection would keep the buttons busy. Text takes longer, as it may be typed key by key.
 */
const TIMEOUT_MS = 30_000;
const TIMEOUT_WITH_WORDS_MS = 90_000;
const FAILURE_MS = 20_000;
const NO_REPLY = "The server has not replied. If the request is still shown once it is back, answer again.";

/** Kept per request, since a row and a card may show the same one. */
const usePendingAnswers = create<Record<string, Answer>>(() => ({}));

export interface Answering {
  sent: Answer | undefined;
  isDisabled: boolean;
  /** Resolves to whether the agent got all of it. A failure has been shown by then. */
  send(answer: Answer): Promise<boolean>;
}

/** Answers the request that is shown, never a newer one. */
export function useAnswering(
  session: Session,
  request: AgentRequest,
  isGuarded: boolean,
  onFailure?: (text: string) => void,
): Answering {
  const key = `${session.id} ${request.id}`;
  const sent = usePendingAnswers((answers) => answers[key]);
  const isUnavailable = useOfflineMachine(session.machine) !== undefined;

  async function send(answer: Answer) {
    if (isGuarded || isUnavailable || usePendingAnswers.getState()[key]) return false;
    usePendingAnswers.setState({ [key]: answer });
    const signal = AbortSignal.timeout("answers" in answer || "reason" in answer ? TIMEOUT_WITH_WORDS_MS : TIMEOUT_MS);
    try {
      const body = { request: request.id, ...answer };
      await api.POST("/api/sessions/{id}/answer", { ...byId(session.id), body, signal });
      dismissTopic(answerTopic(session));
      return true;
    } catch (error) {
      const text = signal.aborted ? NO_REPLY : messageOf(error);

      if (onFailure) onFailure(text);
      else notifyFailure(session, text, answer, codeOf(error));
      return false;
    } finally {
      usePendingAnswers.setState(({ [key]: _, ...others }) => others, true);
    }
  }

  return { sent, isDisabled: isGuarded || isUnavailable || sent !== undefined, send };
}

/** The name of a reason's draft. It is per session, so that it survives a new request id or a move of its row. */
export const reasonDraft = (session: string) => `reason.${session}`;

/** Shows a failure as a notice, since the row may have gone with its request. Typed text stays in its field. */
function notifyFailure(session: Session, text: string, answer: Answer, code: unknown) {
  const reason = "reason" in answer ? answer.reason : undefined;
  if (reason && (code === "reason_not_sent" || code === "stale_request")) {
    discardDraft(reasonDraft(session.id)); // The notice has it, and it must not carry over to the next request.
    return offerPrompt(session, text, reason);
  }
  const words =
    code === "stale_request" && "answers" in answer ? ` You answered: ${answer.answers.flat().join(", ")}` : "";
  const action = { label: "Open terminal", run: () => goToNode(session.id, { toRead: true }) };
  const notice = {
    kind: "error",
    topic: answerTopic(session),
    text: `${session.title}: ${text}${words}`,
    action,
  } as const;
  if (words) notify(notice);
  else notifyBriefly(notice, FAILURE_MS);
}

const answerTopic = ({ id }: Session) => `answer ${id}`;

function offerPrompt(session: Session, failure: string, reason: string, key = randomId()) {
  const body = { text: `About your last tool call: ${reason}`, key };
  const run = () =>
    api
      .POST("/api/sessions/{id}/prompt", { ...byId(session.id), body })
      .catch((error) => offerPrompt(session, messageOf(error), reason, key));
  const text = `${session.title}: ${failure} You wrote: ${reason}`;
  notify({ kind: "error", text, action: { label: "Send as a prompt", run } });
}

/** A longer request doesn't fit the palette, and must be read in its own panel. */
const MAX_SUBJECT = { length: 400, lines: 6 };

/** Returns the palette's Allow and Deny. They answer the request that is shown, never a newer one. */
export function answerCommands({ id, cwd, status: { request } }: Session): Command[] {
  if (!request?.answerable || request.questions.length > 0) return [];
  const subject = escapeInvisible(requestText(request, cwd));
  const answer = (decision: "allow" | "deny") => () =>
    api.POST("/api/sessions/{id}/answer", { ...byId(id), body: { request: request.id, decision } }).catch(showError);
  const fits = subject.length <= MAX_SUBJECT.length && subject.split("\n").length <= MAX_SUBJECT.lines;
  const allow: Command = { title: "Allow", icon: Check, section: "Session", keywords: "approve", run: answer("allow") };
  const focus = (part: string) => () => {
    showSidebar();
    document
      .querySelector<HTMLElement>(`:is([data-entry="${id}"], [data-session-id="${id}"]) .request ${part}`)
      ?.focus();
  };
  const read: Command = { ...allow, title: "Allow…", detail: "Read the whole request first", run: focus("pre") };
  return [
    fits && !request.too_long ? { ...allow, subject } : read,
    { title: "Deny", icon: X, section: "Session", keywords: "reject", detail: subject, run: answer("deny") },
    { title: "Deny, and tell it why…", icon: X, section: "Session", keywords: "reason", run: focus(".reason input") },
  ];
}
