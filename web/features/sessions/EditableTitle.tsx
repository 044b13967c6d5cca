/** A node's title, which can be renamed in place. */
import { type KeyboardEvent, useEffect, useState } from "react";
import { discardDraft, focusContent, messageOf, readDraft, revealNode, startRenaming, useDraft, useFocus } from "#core";
import { dismissTopic, notify } from "#core/ui";

/** The server's limit. */
const MAX_LENGTH = 200;

interface Props {
  id: string;
  title: string;
  onRename(id: string, title: string): Promise<unknown>;
}

let saving: Promise<unknown> = Promise.resolve();

/** Resolves once the last rename has had its reply. */
export const titlesSaved = () => saving;

export function EditableTitle(props: Props) {
  const isRenaming = useFocus(({ renaming }) => renaming === props.id);
  if (isRenaming) return <TitleField {...props} />;
  return (
    <h2 className="title truncate" title="Double-click to rename" onDoubleClick={() => startRenaming(props.id)}>
      {props.title}
    </h2>
  );
}

function selectAll(input: HTMLInputElement | null) {
  input?.focus({ preventScroll: true });
  input?.select();
}

/** Enter or leaving the field saves the title, and Escape cancels. One that can't be saved is there the next time. */
function TitleField({ id, title, onRename }: Props) {
  const name = `title.${id}`;
  // An agent may change its title while the field is open.
  const [initial] = useState({ text: title });
  const [{ text }, edit, discard] = useDraft(name, initial);
  const isTooLong = [...text.trim()].length > MAX_LENGTH;

  useEffect(() => {
    if (!isTooLong) dismissTopic(name);
  }, [isTooLong, name]);

  function refuse(reason: string, canEdit = true) {
    function run() {
      revealNode(id);
      startRenaming(id);
    }
    const action = canEdit ? { label: "Edit it", run } : undefined;
    notify({ kind: "error", topic: name, text: `The title was not saved. ${reason}`, action });
  }

  const tooLong = `It is too long: use at most ${MAX_LENGTH} characters.`;

  function save() {
    // Read again, since Escape has discarded it with no render in between.
    const typed = readDraft(name, initial).text;
    const wanted = typed.trim();
    startRenaming(null);
    if (!wanted || wanted === initial.text) {
      dismissTopic(name);
      discard();
    } else if (isTooLong) refuse(tooLong);
    else
      saving = onRename(id, wanted).then(
        () => readDraft(name, { text: typed }).text === typed && discardDraft(name),
        (error) => refuse(messageOf(error)),
      );
  }

  function onKeyDown(event: KeyboardEvent<HTMLInputElement>) {
    if (event.nativeEvent.isComposing || (event.key !== "Enter" && event.key !== "Escape")) return;
    // Otherwise the rest of this key press would land in the terminal.
    event.preventDefault();
    if (event.key === "Escape") discard();
    else if (isTooLong) return refuse(tooLong, false);
    event.currentTarget.blur();
    focusContent(id);
  }

  return (
    <input
      ref={selectAll}
      className="title-field nodrag"
      aria-label="Title"
      aria-invalid={isTooLong}
      value={text}
      onChange={({ target }) => edit({ text: target.value })}
      onBlur={save}
      onKeyDown={onKeyDown}
    />
  );
}
