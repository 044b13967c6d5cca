/** A note as rendered Markdown, whose task boxes can be ticked. */
import { useCallback } from "react";
import { type CanvasNode, useIsOffline } from "#core";
import { Markdown } from "../../core/ui/Markdown";
import { editDraft, saveDraft, useNoteDrafts } from "./drafts";

/** Returns a note's text, with whatever has not been saved yet. */
export const useNoteText = ({ id, text }: CanvasNode) => useNoteDrafts((drafts) => drafts[id]?.text) ?? text;

export function NoteText({ node }: { node: CanvasNode }) {
  const text = useNoteText(node);
  const { id } = node;
  // The same function each time, or moving the note would parse its text again.
  const save = useCallback(
    (ticked: string) => {
      editDraft(id, text, ticked);
      saveDraft(id);
    },
    [id, text],
  );
  return <Markdown text={text} keepsLineBreaks onChange={save} />;
}

export function SaveProblem({ id }: { id: string }) {
  const draft = useNoteDrafts((drafts) => drafts[id]);
  const isOffline = useIsOffline();
  const problem = draft && (isOffline ? "It will be once the server is back." : draft.problem);
  return (
    problem && (
      <p className="unsaved" role="status">
        Not saved yet. {problem}
      </p>
    )
  );
}

/** What a phone shows of a note. */
export function NotePage({ node }: { node: CanvasNode }) {
  return (
    <>
      <SaveProblem id={node.id} />
      <NoteText node={node} />
    </>
  );
}
