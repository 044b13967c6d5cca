/** The bars above and below a diff. */
import { ChevronsDownUp, ChevronsUpDown, PanelLeft, Send } from "lucide-react";
import { useShallow } from "zustand/react/shallow";
import { counted, type Diff, type DiffBase } from "#core";
import { Button, IconButton } from "#core/ui";
import { useDiffState, useDiffStore } from "./DiffState";
import { isOpenByDefault } from "./FileSection";
import { LineCounts } from "./labels";
import { type CommentRef, compareWith } from "./navigation";

interface Props {
  diff: Diff;
  /** The chosen base, which `diff` may not reflect yet. */
  against: string | undefined;
  isListShown: boolean;
  onToggleList(): void;
}

export function DiffToolbar({ diff: { files, omitted, base }, against, isListShown, onToggleList }: Props) {
  const diffState = useDiffState();
  const isAnyOpen = useDiffStore(({ isOpen }) => files.some((file) => isOpen.get(file.path) ?? isOpenByDefault(file)));
  const paths = files.map(({ path }) => path);
  const sum = (key: "added" | "removed") => files.reduce((total, file) => total + (file[key] ?? 0), 0);
  const choice = (value: DiffBase, label: string, title: string) => (
    <button type="button" aria-pressed={against === value} title={title} onClick={() => compareWith(diffState, value)}>
      <span className="truncate">{label}</span>
    </button>
  );
  return (
    <div className="diff-toolbar line">
      {files.length > 0 && (
        <>
          <IconButton icon={PanelLeft} label="File list" aria-expanded={isListShown} onClick={onToggleList} />
          <span className="diff-total">{counted(files.length + omitted, "file")}</span>
          <LineCounts added={sum("added")} removed={sum("removed")} />
        </>
      )}
      <fieldset className="diff-against row" aria-label="Compare with">
        {choice("head", "HEAD", "What is not committed yet")}
        {(base || against === "base") &&
          choice("base", base ?? "base", `Everything since this branch left ${base ?? "its base"}`)}
      </fieldset>
      {files.length > 0 && (
        <IconButton
          icon={isAnyOpen ? ChevronsDownUp : ChevronsUpDown}
          label={isAnyOpen ? "Close all files" : "Open all files"}
          onClick={() => diffState.setOpen(paths, !isAnyOpen)}
        />
      )}
    </div>
  );
}

interface DiffFooterProps {
  diff: Diff;
  onShow(comment: CommentRef): void;
  onSend(): void;
}

export function DiffFooter({ diff: { comments, files }, onShow, onSend }: DiffFooterProps) {
  const diffState = useDiffState();
  const unfinished = useDiffStore(
    useShallow(({ drafts, writing }) => drafts.filter(({ id, text }) => text.trim() && id !== writing)),
  );
  const [first] = unfinished;
  if (comments.length + files.length === 0) return null;
  const outdated = comments.filter((comment) => comment.outdated).length;

  function resume() {
    if (!first) return;
    onShow(first);
    diffState.set({ writing: first.id });
  }

  return (
    <footer className="diff-footer line">
      {comments.length > 0 && (
        <Button variant="primary" onClick={onSend}>
          <Send size={14} />
          Send to agent…
        </Button>
      )}
      {comments.length === 0 ? (
        <p className="truncate muted">Choose a line's number to comment on it.</p>
      ) : (
        <p className="truncate">
          {counted(comments.length, "comment")}
          {outdated > 0 && <span className="muted"> · {outdated} outdated</span>}
        </p>
      )}
      {first && (
        <button type="button" className="diff-tag outdated" title="Continue writing" onClick={resume}>
          {unfinished.length} unfinished
        </button>
      )}
      <p className="diff-keys hint">
        <kbd>J</kbd> <kbd>K</kbd> files <kbd>C</kbd> comment
      </p>
    </footer>
  );
}
