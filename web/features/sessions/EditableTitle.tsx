/** A node's title, which can be renamed in place. */
import type { KeyboardEvent } from "react";
import { focusContent, startRenaming, useFocus } from "#core";

interface Props {
  id: string;
  title: string;
  onRename(id: string, title: string): void;
}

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

/** Enter or leaving the field saves the title. Escape keeps the old one. */
function TitleField({ id, title, onRename }: Props) {
  function save(typed: string) {
    if (typed && typed !== title) onRename(id, typed);
    startRenaming(null);
  }

  function onKeyDown(event: KeyboardEvent<HTMLInputElement>) {
    if (event.nativeEvent.isComposing || (event.key !== "Enter" && event.key !== "Escape")) return;
    // Otherwise the rest of this key press would land in the terminal.
    event.preventDefault();
    if (event.key === "Escape") event.currentTarget.value = title;
    event.currentTarget.blur();
    focusContent(id);
  }

  return (
    <input
      ref={selectAll}
      className="title-field nodrag"
      aria-label="Title"
      defaultValue={title}
      onBlur={(event) => save(event.currentTarget.value.trim())}
      onKeyDown={onKeyDown}
    />
  );
}
