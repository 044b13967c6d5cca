/** Keeps each session's unsent prompt in local storage, so that it survives a reload or a loss of signal. */

import { create } from "zustand";
import { isText, readStored, writeStored } from "../../core/storage";
import { useSessionStore } from "../sessions/sessions";

/** A closed session can be reopened, so its draft waits this long. */
const ORPHAN_MS = 7 * 24 * 60 * 60 * 1000;

export interface Photo {
  name: string;
  path: string;
  /** A data URL, unless this browser can't draw the file. */
  thumbnail: string | null;
}

/** A try that may have arrived. Another with the same content has the same key. */
export interface SendAttempt {
  key: string;
  content: string;
}

export interface ComposerDraft {
  text: string;
  photos: Photo[];
  lastAttempt: SendAttempt | null;
  changed: number;
}

type Drafts = Record<string, ComposerDraft>;

const EMPTY: ComposerDraft = { text: "", photos: [], lastAttempt: null, changed: 0 };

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
  // The same words written afresh are a new prompt, so the last try goes with the text.
  const draft = after.text || after.photos.length > 0 ? after : EMPTY;
  useDrafts.setState({ [session]: draft });

  // Read again, since another tab may have written for another session.
  const { sessions } = useSessionStore.getState();
  const isKept = ([id, each]: [string, ComposerDraft]) =>
    each !== EMPTY && (id in sessions || Date.now() - each.changed < ORPHAN_MS);
  writeStored("drafts", Object.fromEntries(Object.entries({ ...stored(), [session]: draft }).filter(isKept)));
}
