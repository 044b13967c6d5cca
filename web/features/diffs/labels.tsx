/** The labels of a changed file: its status, tags and counts. */
import { MessageSquare } from "lucide-react";
import { type ChangedFile, counted, type LineRange } from "#core";
import { useDiffStore } from "./DiffState";

const STATUSES: Record<ChangedFile["status"], { letter: string; word: string }> = {
  added: { letter: "A", word: "Added" },
  untracked: { letter: "U", word: "Untracked" },
  modified: { letter: "M", word: "Modified" },
  renamed: { letter: "R", word: "Renamed" },
  deleted: { letter: "D", word: "Deleted" },
  conflicted: { letter: "!", word: "Conflicted" },
};
const MODES: Record<string, string> = { 100644: "file", 100755: "executable", 120000: "symlink", 160000: "submodule" };

export function describeRange({ side, start, lines }: LineRange): string {
  const lineNumbers = lines.length === 1 ? `line ${start}` : `lines ${start}–${start + lines.length - 1}`;
  return side === "old" ? `old ${lineNumbers}` : lineNumbers;
}

/** Splits a path. The folder keeps its last slash. */
export function splitPath(path: string): [folder: string, name: string] {
  const end = path.lastIndexOf("/") + 1;
  return [path.slice(0, end), path.slice(end)];
}

/** Lists what is unusual about a file, in a word or two each. */
export function tagsOf({ status, kind, old_mode, new_mode }: ChangedFile): string[] {
  const mode = old_mode && new_mode && old_mode !== new_mode && `${MODES[old_mode]} → ${MODES[new_mode]}`;
  const isPlain = kind === "text" || `${mode}`.includes(kind);
  return [status === "conflicted" && "conflict", !isPlain && kind, mode].filter((tag) => typeof tag === "string");
}

export function FileStatus({ status }: Pick<ChangedFile, "status">) {
  const { letter, word } = STATUSES[status];
  return (
    <span className={`diff-status ${status}`} role="img" aria-label={word} title={word}>
      {letter}
    </span>
  );
}

export function LineCounts({ added, removed }: Pick<ChangedFile, "added" | "removed">) {
  return (
    <span className="diff-counts row">
      {Boolean(added) && <ins>+{added?.toLocaleString("en")}</ins>}
      {Boolean(removed) && <del>−{removed?.toLocaleString("en")}</del>}
    </span>
  );
}

export function CommentCount({ path }: { path: string }) {
  const count = useDiffStore(({ diff }) => diff?.comments.filter((comment) => comment.path === path).length);
  if (!count) return null;
  return (
    <span className="diff-comment-count row" role="img" aria-label={counted(count, "comment")}>
      <MessageSquare size={12} />
      {count}
    </span>
  );
}
