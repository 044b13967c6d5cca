/** Tracks which note is being edited, and resumes saving what a closed tab left unsaved. */
import { create } from "zustand";
import { readStored } from "#core";

/** The storage key under which a closing tab leaves unsaved text. */
export const UNSAVED = "notes.unsaved";

export const useEditing = create<{ id: string | null }>(() => ({ id: null }));

export function editNote(id: string | null): void {
  useEditing.setState({ id });
}

export function resumeSaving(): void {
  // If this fails, the text stays where it is for the next time.
  if (readStored(UNSAVED, Array.isArray)?.length) import("./drafts").catch(() => {});
}
