/** Saves text typed in a note, and keeps it until the server has it, even if the note is closed meanwhile. */
import { create } from "zustand";
import {
  ApiError,
  api,
  bodyOf,
  byId,
  type CanvasNode,
  codeOf,
  messageOf,
  onServerMessage,
  readStored,
  useConnection,
  writeStored,
} from "#core";
import { notify, showError } from "#core/ui";
import { reopenNodes } from "../canvas/closing";
import { enqueueEdit } from "../canvas/edits";
import { findNode, putNode } from "../canvas/store";
import { currentProject } from "../projects/projects";
import { editNote, UNSAVED, useEditing } from "./editing";

const SAVE_MS = 250;
const RETRY_MS = 3000;
/** Other edits wait behind a write. */
const WRITE_TIMEOUT_MS = 10_000;

interface NoteDraft {
  /** What `text` was edited from. The server merges by it, so that another tab's edits are kept. */
  base: string;
  text: string;
  /** The note's revision once `base` had been written. */
  revision: number;
  /** Text that was sent with no reply. It is resent first, or later typing would conflict with it. */
  unconfirmed?: string;
  problem?: string;
}

export const useNoteDrafts = create<Record<string, NoteDraft | undefined>>(() => ({}));
const timers = new Map<string, ReturnType<typeof setTimeout>>();

const draftOf = (id: string) => useNoteDrafts.getState()[id];
const isUnsaved = (draft?: NoteDraft) => draft?.text !== draft?.base || draft?.unconfirmed !== undefined;
const unsaved = () => Object.entries(useNoteDrafts.getState()).filter(([, draft]) => isUnsaved(draft));

function updateDraft(id: string, changes: Partial<NoteDraft>): void {
  const draft = draftOf(id);
  if (draft) useNoteDrafts.setState({ [id]: { ...draft, ...changes } });
}

export function editDraft(id: string, before: string, text: string): void {
  useNoteDrafts.setState({ [id]: { base: before, revision: 0, ...draftOf(id), text } });
  saveIn(id, SAVE_MS);
}

function saveIn(id: string, milliseconds: number): void {
  if (!timers.has(id)) timers.set(id, setTimeout(saveDraft, milliseconds, id));
}

export function saveDraft(id: string): Promise<unknown> {
  clearTimeout(timers.get(id));
  // The timer's entry stays until this runs, so that typing queues no more saves.
  return enqueueEdit(async () => {
    timers.delete(id);
    await write(id);
    dropSavedDraft(id);
  });
}

async function write(id: string): Promise<void> {
  const draft = draftOf(id);
  if (!draft || !isUnsaved(draft) || !useConnection.getState().socket) return;
  const { base } = draft;
  let text = draft.unconfirmed ?? draft.text;
  updateDraft(id, { unconfirmed: text });
  try {
    const options = { ...byId(id), body: { base, text }, signal: AbortSignal.timeout(WRITE_TIMEOUT_MS) };
    const { revision } = await bodyOf(api.PUT("/api/canvas/nodes/{id}/text", options)).catch((error) => {
      if (!isGone(error)) throw error;
      text = draft.text;
      return restoreNote(id, draft);
    });
    updateDraft(id, { base: text, revision, unconfirmed: undefined, problem: undefined });
  } catch (error) {
    updateDraft(id, { problem: messageOf(error) });
    if (!(error instanceof ApiError) || error.status >= 500) return saveIn(id, RETRY_MS);
    updateDraft(id, { unconfirmed: undefined });
  }
  if (text !== draft.text) await write(id);
}

const isGone = (error: unknown) => codeOf(error) === "not_found";

/** Reopens a note that was closed elsewhere, and saves the text. If it was deleted too, a new note gets it. */
async function restoreNote(id: string, { base, text }: NoteDraft): Promise<CanvasNode> {
  let note: CanvasNode;
  try {
    await api.POST("/api/canvas/closed/{id}/reopen", byId(id));
    note = await bodyOf(api.PUT("/api/canvas/nodes/{id}/text", { ...byId(id), body: { base, text } }));
  } catch (error) {
    if (!isGone(error)) throw error;
    note = await bodyOf(api.POST("/api/canvas/nodes", { body: { kind: "note", project: currentProject().id, text } }));
  }
  if (!findNode(note.id)) putNode(note);
  notify({ kind: "info", text: "A note was closed elsewhere while you wrote in it. It is back, with your text." });
  return note;
}

/** Drops a saved draft, but only once the socket has delivered it. Until then the note's text is older. */
function dropSavedDraft(id: string): void {
  const [draft, note] = [draftOf(id), findNode(id)];
  if (draft && !isUnsaved(draft) && (!note || note.revision >= draft.revision))
    useNoteDrafts.setState({ [id]: undefined });
}

/** Handles a note closed mid-edit. Saving reopens it if it lacks typed text; otherwise the user decides. */
async function offerToReopen(id: string): Promise<void> {
  await saveDraft(id);
  if (findNode(id)) return;
  editNote(null);
  const action = { label: "Reopen", run: () => reopenNodes([id]).then(() => editNote(id), showError) };
  notify({ kind: "info", text: "The note that you were writing in was closed elsewhere.", action });
}

onServerMessage((message) => {
  if (message.type === "node") dropSavedDraft(message.node.id);
  if (message.type === "hello")
    for (const [id, draft] of Object.entries(useNoteDrafts.getState())) if (draft) saveDraft(id);
  if (message.type === "node_removed" && message.node === useEditing.getState().id) offerToReopen(message.node);
});

// Only a closing tab stores its drafts, or a new tab would save those of one that is still open.
const storedDrafts = (): [string, NoteDraft][] => readStored(UNSAVED, Array.isArray) ?? [];
window.addEventListener("pagehide", () => writeStored(UNSAVED, [...storedDrafts(), ...unsaved()]));

const [inherited, later] = [new Map<string, NoteDraft>(), [] as [string, NoteDraft][]];
for (const [id, draft] of storedDrafts()) {
  // Two tabs may each have left one for the same note.
  if (inherited.has(id)) later.push([id, draft]);
  else inherited.set(id, draft);
}
useNoteDrafts.setState(Object.fromEntries(inherited));
writeStored(UNSAVED, later);
for (const id of inherited.keys()) saveDraft(id);
