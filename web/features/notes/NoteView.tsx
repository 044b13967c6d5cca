/** A note's body: rendered Markdown, or its editor. */
import "./notes.css";
import { type FocusEvent, type KeyboardEvent, useEffect, useLayoutEffect, useRef, useState } from "react";
import type { CanvasNode } from "#core";
import { useNodeStore } from "../canvas/store";
import { followOffset } from "./caret";
import { editDraft, saveDraft } from "./drafts";
import { editNote, useEditing } from "./editing";
import { NoteText, SaveProblem, useNoteText } from "./NoteText";

export function NoteView({ node }: { node: CanvasNode }) {
  const { id } = node;
  const isEditing = useEditing((editing) => editing.id === id);
  const text = useNoteText(node);

  // Ends editing, or the note would take the focus when next in view. One closed mid-edit should take it when reopened.
  useEffect(
    () => () => {
      if (useEditing.getState().id === id && id in useNodeStore.getState().nodesById) editNote(null);
    },
    [id],
  );

  return (
    <div className="note-view column">
      {isEditing ? (
        <NoteEditor id={id} text={text} />
      ) : (
        // biome-ignore lint/a11y/noStaticElementInteractions: Enter and the header's button do the same
        <div className="note-text" onDoubleClick={() => editNote(id)}>
          {text.trim() ? <NoteText node={node} /> : <p className="muted">Double-click to write.</p>}
        </div>
      )}
      <SaveProblem id={id} />
    </div>
  );
}

/** A plain text area, so that undo and input methods work. Edits from elsewhere are merged around the caret. */
function NoteEditor({ id, text }: { id: string; text: string }) {
  const area = useRef<HTMLTextAreaElement>(null);
  const shown = useRef("");
  const [isComposing, setComposing] = useState(false);

  useLayoutEffect(() => {
    const element = area.current;
    if (!element || isComposing || shown.current === text) return;
    const { value, selectionStart, selectionEnd, selectionDirection, scrollTop } = element;
    element.value = shown.current = text;
    const follow = (offset: number) => (value ? followOffset(value, element.value, offset) : text.length);
    element.setSelectionRange(follow(selectionStart), follow(selectionEnd), selectionDirection);
    element.scrollTop = scrollTop;
  }, [text, isComposing]);

  useLayoutEffect(() => area.current?.focus({ preventScroll: true }), []);

  function change(typed: string) {
    const before = shown.current;
    shown.current = typed;
    editDraft(id, before, typed);
  }

  function finish({ target }: FocusEvent) {
    saveDraft(id);
    // Editing goes on if only the window has lost the focus.
    if (document.activeElement !== target) editNote(null);
  }

  // Escape would otherwise leave the node in the middle of an input method's word.
  const spareComposing = (event: KeyboardEvent) => event.nativeEvent.isComposing && event.stopPropagation();

  return (
    <textarea
      ref={area}
      className="note-editor"
      aria-label="Note"
      placeholder="Write in Markdown. Esc shows the result."
      onChange={(event) => change(event.target.value)}
      onBlur={finish}
      onKeyDown={spareComposing}
      onCompositionStart={() => setComposing(true)}
      onCompositionEnd={() => setComposing(false)}
    />
  );
}
