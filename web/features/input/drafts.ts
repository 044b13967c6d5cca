/** Keeps each session's unsent prompt as a draft, and sends it with a key so that a retry is never typed twice. */
import { useEffect, useRef, useState } from "react";
import {
  ApiError,
  api,
  bodyOf,
  byId,
  editDraft,
  isText,
  randomId,
  readDraft,
  readStored,
  removeStored,
  type Sent,
  useConnection,
  useDraft,
} from "#core";
import { notifyBriefly } from "#core/ui";
import { showCleared, UNCONFIRMED } from "./ClearAndSend";

export interface Attachment {
  name: string;
  path: string;
  /** A data URL, unless this browser can't draw the file. */
  thumbnail: string | null;
}

/** An attempt that may have arrived. A retry with the same content reuses its key. */
export interface SendAttempt {
  key: string;
  content: string;
}

interface MessageDraft {
  text: string;
  photos: Attachment[];
  tried: SendAttempt | null;
}

const EMPTY: MessageDraft = { text: "", photos: [], tried: null };

const nameOf = (session: string) => `message.${session}`;

export function useMessageDraft(session: string): MessageDraft {
  return useDraft(nameOf(session), EMPTY)[0];
}

export const readMessageDraft = (session: string) => readDraft(nameOf(session), EMPTY);

export function changeDraft(session: string, change: (draft: MessageDraft) => Partial<MessageDraft>): void {
  const before = readDraft(nameOf(session), EMPTY);
  const after = { ...before, ...change(before) };
  // The same text typed again is a new prompt, so the last attempt is dropped with the text.
  editDraft(nameOf(session), EMPTY, after.text || after.photos.length > 0 ? after : EMPTY);
}

// Version 0.1.0 stored every session's draft under one key.
const areDrafts = (value: unknown): value is Record<string, MessageDraft> => value instanceof Object;
for (const [session, draft] of Object.entries(readStored("drafts", areDrafts) ?? {}))
  if (isText(draft?.text)) changeDraft(session, () => ({ text: draft.text, photos: draft.photos, tried: draft.tried }));
removeStored("drafts");

/** Longer than the server waits for a slow agent to take in ten photos. */
const TIMEOUT_MS = 90_000;
const UNCONFIRMED_MS = 3000;

const OFFLINE = "Not sent: you are offline. Send it again once you are back.";
const NO_REPLY = "No reply came, so it may or may not have arrived. Send it again: it will not be typed twice.";

export type OutgoingMessage = { text: string; files: string[] } | { data: string };

interface SendFailure {
  text: string;
  code?: unknown;
}

/** Sends one message at a time, and never retries by itself. `saveAttempt` stores the last attempt with its text. */
export function useSending(
  session: string,
  tried: SendAttempt | null,
  saveAttempt: (tried: SendAttempt | null) => void,
) {
  const [isPending, setPending] = useState(false);
  const [failure, setFailure] = useState<SendFailure | null>(null);
  const isRunning = useRef(false);
  const isOnline = useConnection(({ socket }) => socket !== null);

  useEffect(() => {
    if (isOnline) setFailure((failure) => (failure?.text === OFFLINE ? null : failure));
  }, [isOnline]);

  /** Resolves to whether it has been typed. */
  async function send(message: OutgoingMessage, clear = false): Promise<boolean> {
    if (isRunning.current) return false;
    if (!useConnection.getState().socket) {
      setFailure({ text: OFFLINE });
      return false;
    }
    const content = JSON.stringify(message);
    const key = tried?.content === content ? tried.key : randomId();
    saveAttempt({ key, content });
    isRunning.current = true;
    setPending(true);
    setFailure(null);
    try {
      await post(session, message, key, clear);
      saveAttempt(null);
      return true;
    } catch (error) {
      // An error without a code comes from a proxy, which can't know whether it arrived.
      const apiError = error instanceof ApiError && error.code ? error : null;
      // The user has now been told of the doubt, so a retry is a new prompt.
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

/** Posts a message. It aborts when the socket is lost, which notices a dead network long before a request does. */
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
