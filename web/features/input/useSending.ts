/** Sends a prompt or raw keys, with an idempotency key so that a retry is never typed twice. */

import { useRef, useState } from "react";
import { ApiError, api, bodyOf, byId, randomId, type Sent } from "../../core/api";
import { useConnection } from "../../core/socket";
import { notifyBriefly } from "../../core/ui";
import { showCleared, UNCONFIRMED } from "./ClearAndSend";
import type { SendAttempt } from "./drafts";

/** Longer than the server waits for a slow agent to take in ten photos. */
const TIMEOUT_MS = 90_000;
const UNCONFIRMED_MS = 3000;

const OFFLINE = "Not sent: you are offline. Send it again once you are back.";
const NO_REPLY = "No reply came, so it may or may not have arrived. Send it again: it will not be typed twice.";

export type OutgoingMessage = { text: string; files: string[] } | { data: string };

export interface SendFailure {
  text: string;
  code?: unknown;
}

/** Sends only when told to, one message at a time. `keep` holds on to the last try, for as long as its text is kept. */
export function useSending(
  session: string,
  lastAttempt: SendAttempt | null,
  saveAttempt: (lastAttempt: SendAttempt | null) => void,
) {
  const [isPending, setPending] = useState(false);
  const [failure, setFailure] = useState<SendFailure | null>(null);
  const isRunning = useRef(false);

  /** Resolves to whether it has been typed. */
  async function send(message: OutgoingMessage, clear = false): Promise<boolean> {
    if (isRunning.current) return false;
    if (!useConnection.getState().socket) {
      setFailure({ text: OFFLINE });
      return false;
    }
    const content = JSON.stringify(message);
    const key = lastAttempt?.content === content ? lastAttempt.key : randomId();
    saveAttempt({ key, content });
    isRunning.current = true;
    setPending(true);
    setFailure(null);
    try {
      await post(session, message, key, clear);
      saveAttempt(null);
      return true;
    } catch (error) {
      // A refusal without a code is a proxy's, which knows no more than we do.
      const apiError = error instanceof ApiError && error.code ? error : null;
      // The user has now been told, and decides.
      const isInDoubt = apiError?.code === "maybe_typed" || apiError?.code === "unsure";
      if (isInDoubt && apiError.status === 409) saveAttempt(null);
      const verdict = apiError?.status === 409 && !isInDoubt ? "Not sent. " : "";
      setFailure(apiError ? { text: verdict + apiError.message, code: apiError.code } : { text: NO_REPLY });
      return false;
    } finally {
      isRunning.current = false;
      setPending(false);
    }
  }

  return { send, isPending, failure, forgetFailure: () => setFailure(null) };
}

/** It gives up with the link, which notices a dead network long before a request does. */
async function post(session: string, message: OutgoingMessage, key: string, clear: boolean): Promise<void> {
  const controller = new AbortController();
  const timer = setTimeout(() => controller.abort(), TIMEOUT_MS);
  const unsubscribe = useConnection.subscribe(({ socket }) => socket || controller.abort());
  const options = { ...byId(session), signal: controller.signal };
  try {
    if ("data" in message) await api.POST("/api/sessions/{id}/input", { ...options, body: { ...message, key } });
    else report(await bodyOf(api.POST("/api/sessions/{id}/prompt", { ...options, body: { ...message, key, clear } })));
  } finally {
    clearTimeout(timer);
    unsubscribe();
  }
}

function report(sent: Sent): void {
  showCleared(sent);
  if (sent.delivery === "unconfirmed") notifyBriefly({ kind: "info", text: UNCONFIRMED }, UNCONFIRMED_MS);
}
