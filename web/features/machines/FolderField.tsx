/** A field for a folder on a machine, with completion. Arrows choose, and Tab or Enter accepts. */
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { Folder } from "lucide-react";
import { type KeyboardEvent, useId, useState } from "react";
import { scrollIntoView, TextField } from "#core/ui";
import { completeFolder } from "./index";

interface Props {
  label?: string;
  machine: string;
  value: string;
  onChange(value: string): void;
}

export function FolderField({ label = "Folder", machine, value, onChange }: Props) {
  const listId = useId();
  const [isCompleting, setCompleting] = useState(false);
  const [chosen, setChosen] = useState<string | null>(null);
  const folders = useCompletions(isCompleting ? value : null, machine);
  const index = chosen === null ? -1 : folders.indexOf(chosen);

  function change(path: string) {
    onChange(path);
    setChosen(null);
    setCompleting(true);
  }

  function onKeyDown(event: KeyboardEvent) {
    // As in a shell, Tab completes a name that has only one match.
    const onlyEnding = folders.length === 1 && !value.endsWith("/") ? folders[0] : undefined;
    const completion = event.key === "Tab" && !event.shiftKey ? (folders[index] ?? onlyEnding) : folders[index];
    if (event.key === "ArrowDown") {
      setCompleting(true);
      setChosen(folders[index + 1] ?? null);
    } else if (event.key === "ArrowUp") {
      setChosen(folders[(index === -1 ? folders.length : index) - 1] ?? null);
    } else if ((event.key === "Tab" || event.key === "Enter") && completion) {
      change(completion);
    } else {
      if (event.key === "Escape" || event.key === "Enter") setCompleting(false);
      return;
    }
    event.preventDefault();
  }

  return (
    <div className="folder-field">
      <TextField
        label={label}
        role="combobox"
        aria-autocomplete="list"
        aria-expanded={folders.length > 0}
        aria-controls={listId}
        aria-activedescendant={index === -1 ? undefined : `${listId}-${index}`}
        value={value}
        onChange={change}
        // The end of a long path tells folders apart, and is the part to edit.
        onFocus={({ target }) => target.scrollTo({ left: target.scrollWidth })}
        onBlur={() => setCompleting(false)}
        onKeyDown={onKeyDown}
      />
      <div
        id={listId}
        className="popup"
        role="listbox"
        aria-label="Completions"
        tabIndex={-1}
        hidden={folders.length === 0}
      >
        {folders.map((folder, position) => (
          <div
            key={folder}
            className="line"
            ref={position === index ? scrollIntoView : undefined}
            id={`${listId}-${position}`}
            role="option"
            aria-selected={position === index}
            tabIndex={-1}
            onMouseDown={(event) => {
              event.preventDefault(); // The field keeps the focus.
              change(folder);
            }}
          >
            <Folder size={14} className="muted" />
            <span className="truncate">{folder.split("/").at(-2)}</span>
          </div>
        ))}
      </div>
    </div>
  );
}

function useCompletions(typed: string | null, machine: string): string[] {
  const { data } = useQuery({
    queryKey: ["folders", machine, typed],
    queryFn: ({ signal }) => completeFolder(typed ?? "", machine, signal),
    enabled: typed !== null,
    placeholderData: keepPreviousData,
  });
  const folders = data?.folders ?? [];
  // The last reply is shown until the next arrives, without what no longer matches.
  return typed === null
    ? []
    : folders.filter((folder) => folder !== typed && folder.toLowerCase().startsWith(typed.toLowerCase()));
}

/** As a dialog's `onEscapeKeyDown`, it lets the first Escape close only the list of completions. */
export function closeCompletionsFirst(event: { target: EventTarget | null; preventDefault(): void }): void {
  if (event.target instanceof Element && event.target.ariaExpanded === "true") event.preventDefault();
}
