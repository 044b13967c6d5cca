import { useRef, useState } from "react";
import { api, bodyOf, byId } from "../../api/client";
import { Refusal } from "../../api/failure";
import { randomId } from "../../api/tab";
import type { Schemas } from "../../api/types";
import { useConnection } from "../../connection/connection";
import { showCleared, UNCONFIRMED } from "../../prompts/ClearAndSend";
import { notifyBriefly } from "../../ui/notices";
import type { Try } from "./drafts";

/** Longer than the server waits for a slow agent to take in ten photos. */
const PATIENCE_MS = 90_000;
const UNCONFIRMED_MS = 3000;

const OFFLINE = "Not sent: you are offline. Send it again once you are back.";
const NO_REPLY = "No reply came, so it may or may not have arrived. Send it again: it will not be typed twice.";

export type Message = { text: string; files: string[] } | { data: string };

export interface Failure {
  text: string;
  code?: unknown;
}

/** Sends only when told to, one message at a time. `keep` holds on to the last try, for as long as its text is kept. */
export function useSending(session: string, tried: Try | null, keep: (tried: Try | null) => void) {
  const [isPending, setPending] = useState(false);
  const [failure, setFailure] = useState<Failure | null>(null);
  const isRunning = useRef(false);

  /** Resolves to whether it has been typed. */
  async function send(message: Message, clear = false): Promise<boolean> {
    if (isRunning.current) return false;
    if (!useConnection.getState().link) {
      setFailure({ text: OFFLINE });
      return false;
    }
    const content = JSON.stringify(message);
    const key = tried?.content === content ? tried.key : randomId();
    keep({ key, content });
    isRunning.current = true;
    setPending(true);
    setFailure(null);
    try {
      await post(session, message, key, clear);
      keep(null);
      return true;
    } catch (error) {
      // A refusal without a code is a proxy's, which knows no more than we do.
      const refusal = error instanceof Refusal && error.code ? error : null;
      // The user has now been told, and decides.
      const isInDoubt = refusal?.code === "maybe_typed" || refusal?.code === "unsure";
      if (isInDoubt && refusal.status === 409) keep(null);
      const verdict = refusal?.status === 409 && !isInDoubt ? "Not sent. " : "";
      setFailure(refusal ? { text: verdict + refusal.message, code: refusal.code } : { text: NO_REPLY });
      return false;
    } finally {
      isRunning.current = false;
      setPending(false);
    }
  }

  return { send, isPending, failure, forgetFailure: () => setFailure(null) };
}

/** It gives up with the link, which notices a dead network long before a request does. */
async function post(session: string, message: Message, key: string, clear: boolean): Promise<void> {
  const giveUp = new AbortController();
  const timer = setTimeout(() => giveUp.abort(), PATIENCE_MS);
  const unsubscribe = useConnection.subscribe(({ link }) => link || giveUp.abort());
  const options = { ...byId(session), signal: giveUp.signal };
  try {
    if ("data" in message) await api.POST("/api/sessions/{id}/input", { ...options, body: { ...message, key } });
    else tell(await bodyOf(api.POST("/api/sessions/{id}/prompt", { ...options, body: { ...message, key, clear } })));
  } finally {
    clearTimeout(timer);
    unsubscribe();
  }
}

function tell(sent: Schemas["Sent"]): void {
  showCleared(sent);
  if (sent.delivery === "unconfirmed") notifyBriefly({ kind: "info", text: UNCONFIRMED }, UNCONFIRMED_MS);
}
