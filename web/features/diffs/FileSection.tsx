/** One changed file in a diff, with its header. */
import { ChevronDown, ChevronRight } from "lucide-react";
import { memo, useContext, useEffect, useLayoutEffect, useRef, useState } from "react";
import type { ChangedFile } from "#core";
import { Problem } from "#core/ui";
import { CommentBox, useThreads } from "./CommentBox";
import { useDiffState, useDiffStore } from "./DiffState";
import { FileColumnContext } from "./FileColumn";
import { FileLines } from "./FileLines";
import { CommentCount, FileStatus, LineCounts, splitPath, tagsOf } from "./labels";
import { usePatch } from "./queries";

/** A larger change is probably generated, so it starts closed. */
const MAX_LINES_OPEN = 1500;
const ROW_HEIGHT = 20;

const linesOf = ({ added, removed }: ChangedFile) => (added ?? 0) + (removed ?? 0);

export function isOpenByDefault(file: ChangedFile): boolean {
  return file.status !== "deleted" && linesOf(file) <= MAX_LINES_OPEN;
}

/** Off screen, a file is an empty box of its height, so that thousands cost little. */
export const FileSection = memo(function FileSection({ file }: { file: ChangedFile }) {
  const diffState = useDiffState();
  const column = useContext(FileColumnContext);
  const section = useRef<HTMLElement>(null);
  const [isNear, setNear] = useState(false);
  const isOpen = useDiffStore((state) => state.isOpen.get(file.path) ?? isOpenByDefault(file));
  useEffect(() => column?.watch(section.current as HTMLElement, setNear), [column]);

  const bodyHeight = isOpen ? (diffState.heights.get(file.path) ?? (linesOf(file) + 2) * ROW_HEIGHT) : 0;
  return (
    <section
      ref={section}
      className="diff-file"
      data-path={file.path}
      style={isNear ? undefined : { height: `calc(var(--closed-height) + ${bodyHeight}px)` }}
    >
      {isNear && <FileHeader file={file} isOpen={isOpen} />}
      {isNear && isOpen && <FileBody file={file} height={bodyHeight} />}
    </section>
  );
});

function FileHeader({ file, isOpen }: { file: ChangedFile; isOpen: boolean }) {
  const diffState = useDiffState();
  const column = useContext(FileColumnContext);
  const { path, old_path } = file;
  const [folder, name] = splitPath(path);
  const Chevron = isOpen ? ChevronDown : ChevronRight;
  // Once seen, a file doesn't open or close just because it grew or shrank.
  useEffect(() => {
    if (!diffState.state.isOpen.has(path)) diffState.setOpen([path], isOpen);
  }, [diffState, path, isOpen]);

  function toggle() {
    if (column && (column.sectionOf(path)?.offsetTop ?? 0) < column.scroller.scrollTop) column.show(path);
    diffState.setOpen([path], !isOpen);
  }

  return (
    <h3>
      <button type="button" aria-expanded={isOpen} title={old_path ? `${old_path} → ${path}` : path} onClick={toggle}>
        <Chevron size={14} className="muted" />
        <FileStatus status={file.status} />
        <span className="diff-path">
          <span className="truncate muted">
            {old_path && `${old_path} → `}
            {folder}
          </span>
          <span className="truncate">{name}</span>
        </span>
        {tagsOf(file).map((tag) => (
          <span key={tag} className="diff-tag">
            {tag}
          </span>
        ))}
        <CommentCount path={path} />
        <LineCounts {...file} />
      </button>
    </h3>
  );
}

function FileBody({ file, height }: { file: ChangedFile; height: number }) {
  const diffState = useDiffState();
  const column = useContext(FileColumnContext);
  const { path } = file;
  const { patch, problem } = usePatch(diffState, file);
  const threads = useThreads((other) => other === path || (other === file.old_path && !column?.sectionOf(other)));
  const body = useRef<HTMLDivElement>(null);
  const isLoaded = patch !== null;
  // The body keeps its height until the editor is in it, or the column would shrink and lose its place.
  const [isDrawn, setDrawn] = useState(false);

  useLayoutEffect(() => {
    if (!isLoaded) return;
    setDrawn(true);
    const sizes = new ResizeObserver(([entry]) => entry && diffState.heights.set(path, entry.contentRect.height));
    sizes.observe(body.current as HTMLElement);
    return () => sizes.disconnect();
  }, [isLoaded, diffState, path]);

  const hasRows = Boolean(patch?.rows.length);
  const notes = patch ? (hasRows || patch.notes.length > 0 ? patch.notes : [withoutLines(file)]) : ["Loading…"];
  return (
    <div ref={body} className="diff-body" style={isDrawn ? undefined : { height }}>
      <Problem text={problem} />
      {notes.length > 0 && !problem && <p className="diff-notes muted">{notes.join(" ")}</p>}
      {patch && hasRows && <FileLines path={path} patch={patch} threads={threads} />}
      {patch &&
        !hasRows &&
        threads.map((thread) => <CommentBox key={thread.id} thread={thread} isQuoted onDone={() => column?.focus()} />)}
    </div>
  );
}

function withoutLines({ status, old_mode, new_mode }: ChangedFile): string {
  if (status === "conflicted") return "It has a conflict, and holds this branch's version.";
  if (status === "renamed") return "Renamed, with the same content.";
  if (old_mode && new_mode) return old_mode === new_mode ? "Its lines are the same." : "Only its mode has changed.";
  return "An empty file.";
}
