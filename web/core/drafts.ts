/**
 * Keeps what has been typed into a form until it is sent. A draft outlives its component and a reload, every tab shows
 * the same one, and a sign-out deletes it. A secret draft stays in this tab's memory.
 */
import { create } from "zustand";
import { without } from "./collections";
import { isSignedOut, onStoredChange, readStored, removeStored, storedKeys, writeStored } from "./storage";

const PREFIX = "draft.";
/** Beyond these limits the oldest drafts go. Browsers allow 2.5 million characters or more for all of the page. */
const MAX_DRAFTS = 200;
const MAX_TOTAL_LENGTH = 1_500_000;
/** A longer draft stays in memory, so that one huge paste doesn't push out the others. */
const MAX_STORED_LENGTH = 300_000;

type Fields = Record<string, unknown>;

interface StoredDraft {
  /** Only the fields that differ from the form's initial ones, so that the others follow changes made elsewhere. */
  fields: Fields;
  changed: number;
}

interface Draft extends StoredDraft {
  /** Its length in storage, or 0 if it is only in memory. */
  length: number;
}

const isStoredDraft = (value: unknown): value is StoredDraft => Object(value).fields instanceof Object;

const useDrafts = create<Record<string, Draft>>(() => ({}));

function setDraft(name: string, draft: Draft | undefined): void {
  useDrafts.setState((drafts) => (draft ? { ...drafts, [name]: draft } : without(drafts, name)), true);
}

function load(key: string): void {
  const stored = readStored(key, isStoredDraft);
  setDraft(key.slice(PREFIX.length), stored && { ...stored, length: JSON.stringify(stored.fields).length });
}

/** A field that another version of the page stored with another type is ignored. */
function applied<Form extends object>(initial: Form, draft: Draft | undefined): Form {
  const fits = ([field, value]: [string, unknown]) => {
    const usual = (initial as Fields)[field];
    return usual === null || (typeof value === typeof usual && Array.isArray(value) === Array.isArray(usual));
  };
  return draft ? { ...initial, ...Object.fromEntries(Object.entries(draft.fields).filter(fits)) } : initial;
}

export function readDraft<Form extends object>(name: string, initial: Form): Form {
  return applied(initial, useDrafts.getState()[name]);
}

export function editDraft<Form extends object>(name: string, initial: Form, changes: Partial<Form>, isSecret = false) {
  const edited = Object.entries({ ...useDrafts.getState()[name]?.fields, ...changes }).filter(
    ([field, value]) => JSON.stringify(value) !== JSON.stringify((initial as Fields)[field]),
  );
  if (edited.length === 0) return discardDraft(name);
  const draft = { fields: Object.fromEntries(edited), changed: Date.now() };
  const { length } = JSON.stringify(draft.fields);
  const isStored = !isSecret && length <= MAX_STORED_LENGTH && writeStored(PREFIX + name, draft);
  setDraft(name, { ...draft, length: isStored ? length : 0 });
  dropOldest(name);
}

export function discardDraft(name: string): void {
  removeStored(PREFIX + name);
  setDraft(name, undefined);
}

function dropOldest(edited: string): void {
  const drafts = Object.entries(useDrafts.getState()).sort(([, a], [, b]) => b.changed - a.changed);
  let total = 0;
  drafts.forEach(([name, { length }], index) => {
    total += length;
    if (name !== edited && (index >= MAX_DRAFTS || (length > 0 && total > MAX_TOTAL_LENGTH))) discardDraft(name);
  });
}

/** Calls `listener` when a draft changes, in this tab or another. Returns the function that unsubscribes. */
export function onDraftChange(name: string, listener: () => void): () => void {
  return useDrafts.subscribe((drafts, before) => drafts[name] !== before[name] && listener());
}

/** Holds a form's fields. Returns them, the function that changes some, and the one that discards the draft. */
export function useDraft<Form extends object>(name: string, initial: Form, { isSecret = false } = {}) {
  const draft = useDrafts((drafts) => drafts[name]);
  const edit = (changes: Partial<Form>) => editDraft(name, initial, changes, isSecret);
  return [applied(initial, draft), edit, () => discardDraft(name)] as const;
}

/** Loads the stored drafts, follows other tabs, and has the browser ask before it loses one that is only in memory. */
export function restoreDrafts(): void {
  storedKeys(PREFIX).forEach(load);
  onStoredChange(PREFIX, load);
  window.addEventListener("beforeunload", (event) => {
    if (!isSignedOut() && Object.values(useDrafts.getState()).some(({ length }) => !length)) event.preventDefault();
  });
}
