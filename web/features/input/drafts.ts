/** Keeps each session's unsent prompt in local storage, and sends it with a key so that a retry is never typed twice. */
import { useRef, useState } from "react";
import { create } from "zustand";
import {
  ApiError,
  api,
  bodyOf,
  byId,
  isText,
  randomId,
  readStored,
  type Sent,
  useConnection,
  writeStored,
} from "#core";
import { notifyBriefly } from "#core/ui";
import { useSessionStore } from "../sessions/sessions";
import { showCleared, UNCONFIRMED } from "./ClearAndSend";

/** A closed session can be reopened, so its draft waits this long. */
const ORPHAN_MS = 7 * 24 * 60 * 60 * 1000;

export interface Photo {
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

interface ComposerDraft {
  text: string;
  photos: Photo[];
  tried: SendAttempt | null;
  changed: number;
}

type Drafts = Record<string, ComposerDraft>;

const EMPTY: ComposerDraft = { text: "", photos: [], tried: null, changed: 0 };

function areDrafts(value: unknown): value is Drafts {
  const isDraft = (each?: Partial<ComposerDraft>) => isText(each?.text) && Array.isArray(each.photos);
  return value instanceof Object && Object.values(value).every(isDraft);
}

const stored = () => readStored("drafts", areDrafts) ?? {};
const useDrafts = create<Drafts>(stored);

export function useComposerDraft(session: string): ComposerDraft {
  return useDrafts((drafts) => drafts[session] ?? EMPTY);
}

export function changeDraft(session: string, change: (draft: ComposerDraft) => Partial<ComposerDraft>): void {
  const before = useDrafts.getState()[session] ?? EMPTY;
  const after = { ...before, ...change(before), changed: Date.now() };
  // The same text typed again is a new prompt, so the last attempt is dropped with the text.
  const draft = after.text || after.photos.length > 0 ? after : EMPTY;
  useDrafts.setState({ [session]: draft });

  // Read again, since another tab may have written for another session.
  const { sessions } = useSessionStore.getState();
  const isKept = ([id, each]: [string, ComposerDraft]) =>
    each !== EMPTY && (id in sessions || Date.now() - each.changed < ORPHAN_MS);
  writeStored("drafts", Object.fromEntries(Object.entries({ ...stored(), [session]: draft }).filter(isKept)));
}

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
