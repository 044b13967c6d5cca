import type { KeyboardEvent } from "react";
import type { Session } from "../api/types";
import { renameSession } from "./actions";
import { focusTerminal } from "./focus";

function selectAll(input: HTMLInputElement | null) {
  input?.focus({ preventScroll: true });
  input?.select();
}

/** Enter or leaving the field saves the title. Escape keeps the old one. */
export function TitleField({ session, onDone }: { session: Session; onDone(): void }) {
  function save(typed: string) {
    const title = typed.trim();
    if (title && title !== session.title) renameSession(session.id, title);
    onDone();
  }

  function onKeyDown(event: KeyboardEvent<HTMLInputElement>) {
    if (event.nativeEvent.isComposing || (event.key !== "Enter" && event.key !== "Escape")) return;
    // Or the rest of this key press would land in the terminal.
    event.preventDefault();
    if (event.key === "Escape") event.currentTarget.value = session.title;
    event.currentTarget.blur();
    focusTerminal(session.id);
  }

  return (
    <input
      ref={selectAll}
      className="title-field nodrag"
      aria-label="Title"
      defaultValue={session.title}
      onBlur={(event) => save(event.currentTarget.value)}
      onKeyDown={onKeyDown}
    />
  );
}
