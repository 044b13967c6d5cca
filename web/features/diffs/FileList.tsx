/** The filterable list of changed files. */
import "./fileList.css";
import { type KeyboardEvent, useEffect, useMemo, useRef, useState } from "react";
import type { ChangedFile } from "#core";
import { TextInput } from "#core/ui";
import { useDiffStore } from "./DiffState";
import { scaleOf, scrollIntoView } from "./FileColumn";
import { CommentCount, FileStatus, LineCounts, splitPath } from "./labels";

const ROW_HEIGHT = matchMedia("(pointer: coarse)").matches ? 40 : 26;
/** How many rows around the visible ones are rendered. */
const RENDERED_ROWS = 120;
const SCROLL_STEP = 20;

/** A folder's row has no file. */
type ListEntry = { folder: string; file?: ChangedFile };

function entriesOf(files: ChangedFile[], filter: string): ListEntry[] {
  const fold = (text: string) => text.normalize().toLowerCase();
  const words = fold(filter).split(/\s+/);
  const entries: ListEntry[] = [];
  for (const file of files.filter(({ path }) => words.every((word) => fold(path).includes(word)))) {
    const [folder] = splitPath(file.path);
    if (folder && folder !== entries.at(-1)?.folder) entries.push({ folder });
    entries.push({ folder, file });
  }
  return entries;
}

export function FileList({ files, onPick }: { files: ChangedFile[]; onPick(path: string): void }) {
  const [filter, setFilter] = useState("");
  const [first, setFirst] = useState(0);
  const current = useDiffStore((state) => state.current) ?? files[0]?.path;
  const entries = useMemo(() => entriesOf(files, filter), [files, filter]);
  const list = useRef<HTMLDivElement>(null);
  const index = entries.findIndex(({ file }) => file?.path === current);

  useEffect(() => {
    const scroller = list.current;
    if (!scroller?.offsetHeight || index < 0) return;
    const scale = scaleOf(scroller);
    const top = scroller.getBoundingClientRect().top + (index * ROW_HEIGHT - scroller.scrollTop) * scale;
    scrollIntoView(scroller, { top, bottom: top + ROW_HEIGHT * scale }, ROW_HEIGHT);
  }, [index]);

  function onKeyDown({ key }: KeyboardEvent) {
    const match = key === "Enter" && entries.find(({ file }) => file)?.file;
    if (match) onPick(match.path);
  }

  const start = Math.min(first, Math.max(0, entries.length - RENDERED_ROWS));
  return (
    <nav className="diff-files column" aria-label="Changed files">
      <div className="field">
        <TextInput
          type="search"
          aria-label="Find a file"
          placeholder="Find a file"
          value={filter}
          onChange={setFilter}
          onKeyDown={onKeyDown}
        />
      </div>
      <div
        ref={list}
        onScroll={({ currentTarget }) =>
          setFirst(Math.max(0, Math.floor(currentTarget.scrollTop / ROW_HEIGHT / SCROLL_STEP - 1) * SCROLL_STEP))
        }
      >
        {entries.length === 0 && <p className="muted">No file matches.</p>}
        <ul style={{ height: entries.length * ROW_HEIGHT, paddingTop: start * ROW_HEIGHT }}>
          {entries.slice(start, start + RENDERED_ROWS).map(({ folder, file }) => (
            <li key={file?.path ?? folder} className="row" style={{ height: ROW_HEIGHT }} title={file?.path ?? folder}>
              {file ? (
                <button
                  type="button"
                  className={folder ? "row nested" : "row"}
                  aria-current={file.path === current}
                  onClick={() => onPick(file.path)}
                >
                  <FileStatus status={file.status} />
                  <span className="truncate">{splitPath(file.path)[1]}</span>
                  <CommentCount path={file.path} />
                  <LineCounts {...file} />
                </button>
              ) : (
                <span className="diff-folder hint truncate">{folder.slice(0, -1)}</span>
              )}
            </li>
          ))}
        </ul>
      </div>
    </nav>
  );
}
