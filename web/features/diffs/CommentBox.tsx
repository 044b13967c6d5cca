/** Shows, writes and removes a review comment. */
import { Pencil, Trash2 } from "lucide-react";
import { type KeyboardEvent, useContext, useEffect, useMemo, useRef, useState } from "react";
import { useShallow } from "zustand/react/shallow";
import { api, type LineComment, type LineRange, useAction } from "#core";
import { Button, Form, IconButton, isMac, notifyBriefly, Problem, showError } from "#core/ui";
import { type DiffState, useDiffState, useDiffStore } from "./DiffState";
import { FileColumnContext, scrollIntoView } from "./FileColumn";
import { describeRange } from "./labels";

const MAX_LINES = 200;
export const SUBMIT_HINT = isMac ? "⌘ Enter" : "Ctrl+Enter";

export function isSubmit(event: KeyboardEvent): boolean {
  return event.key === "Enter" && (event.ctrlKey || event.metaKey);
}

interface Props {
  thread: CommentThread;
  /** Whether to quote its lines, because they are not shown above it. */
  isQuoted: boolean;
  onDone(): void;
}

export function CommentBox({ thread, isQuoted, onDone }: Props) {
  const diffState = useDiffState();
  const { id, path, range, saved } = thread;
  const isDraft = useDiffStore(({ drafts }) => drafts.some((draft) => draft.id === id));
  const removal = useAction();

  async function remove() {
    await api.DELETE("/api/diffs/{id}/comments/{comment}", diffState.query({}, { comment: id }));
    onDone();
    const run = () => add(diffState, thread, saved?.text ?? "").catch(showError);
    notifyBriefly({ kind: "info", text: "The comment was removed.", action: { label: "Undo", run } });
  }

  return (
    <article className="diff-comment stack" aria-label={`Comment on ${describeRange(range)}`}>
      <header className="row hint">
        <span className="truncate">Comment on {describeRange(range)}</span>
        {saved?.outdated && <span className="diff-tag outdated">outdated</span>}
        {saved && !isDraft && (
          <>
            <IconButton icon={Pencil} label="Edit comment" onClick={() => diffState.beginDraft({ ...saved, path })} />
            <IconButton icon={Trash2} label="Remove comment" onClick={() => removal.run(remove)} />
          </>
        )}
      </header>
      {isQuoted && <pre className="pre-wrap">{range.lines.join("\n")}</pre>}
      {isDraft ? <CommentForm thread={thread} onDone={onDone} /> : <p className="pre-wrap">{saved?.text}</p>}
      <Problem text={removal.problem} />
    </article>
  );
}

function add(diffState: DiffState, { path, range: { side, start, lines } }: CommentThread, text: string) {
  return api.POST("/api/diffs/{id}/comments", {
    ...diffState.params(),
    body: { ...diffState.scope, path, side, start, lines, text },
  });
}

function CommentForm({ thread, onDone }: Omit<Props, "isQuoted">) {
  const diffState = useDiffState();
  const scroller = useContext(FileColumnContext)?.scroller;
  const { id, saved, range } = thread;
  const text = useDiffStore(({ drafts }) => drafts.find((draft) => draft.id === id)?.text ?? "");
  const isWanted = useDiffStore(({ writing }) => writing === id);
  const field = useRef<HTMLTextAreaElement>(null);
  const { run, isPending, problem } = useAction();
  const [firstText] = useState(saved?.text ?? "");
  const limitError = range.lines.length > MAX_LINES ? `A comment can be on ${MAX_LINES} lines at most.` : null;

  useEffect(() => {
    const [input, focused] = [field.current, document.activeElement];
    // The form may come back on screen much later, while the user types elsewhere.
    const isFree = focused === document.body || focused?.contains(input) || scroller?.contains(focused);
    if (!isWanted || !input || !scroller || focused === input || !isFree) return;
    input.focus({ preventScroll: true });
    input.setSelectionRange(input.value.length, input.value.length);
    if (input.form?.isConnected) scrollIntoView(scroller, input.form.getBoundingClientRect(), 24);
  }, [isWanted, scroller]);

  function close() {
    if (field.current?.form?.contains(document.activeElement)) onDone();
    diffState.dropDraft(id);
  }

  function save() {
    if (!text.trim() || limitError) return;
    run(async () => {
      const options = { ...diffState.params({ comment: id }), body: { ...diffState.scope, text } };
      await (saved ? api.PATCH("/api/diffs/{id}/comments/{comment}", options) : add(diffState, thread, text));
      await diffState.refresh();
      close();
    });
  }

  function onKeyDown(event: KeyboardEvent) {
    if (isSubmit(event)) save();
    // Escape throws away nothing that was typed.
    else if (event.key === "Escape" && !event.nativeEvent.isComposing) (text.trim() === firstText ? close : onDone)();
    else return;
    event.preventDefault();
    event.stopPropagation();
  }

  return (
    <Form>
      <div className="field">
        <textarea
          ref={field}
          rows={3}
          aria-label="Comment"
          placeholder="What should change here?"
          value={text}
          readOnly={isPending}
          onChange={({ target }) => diffState.write(id, target.value)}
          onKeyDown={onKeyDown}
          onFocus={() => diffState.set({ writing: id })}
          onBlur={() => diffState.state.writing === id && diffState.set({ writing: null })}
        />
      </div>
      <Problem text={limitError ?? problem} />
      <footer className="line">
        <kbd className="keys">{SUBMIT_HINT}</kbd>
        <Button onClick={close}>Cancel</Button>
        <Button variant="primary" aria-disabled={!text.trim() || isPending} onClick={save}>
          {saved ? "Save" : "Add comment"}
        </Button>
      </footer>
    </Form>
  );
}

export interface CommentThread {
  id: string;
  path: string;
  range: LineRange;
  saved?: LineComment;
}

/** Returns the saved and draft comments on some files. Typing in a draft doesn't change the result. */
export function useThreads(isWanted: (path: string) => boolean): CommentThread[] {
  const saved = useDiffStore(useShallow(({ diff }) => diff?.comments.filter(({ path }) => isWanted(path)) ?? []));
  const drafts = useDiffStore(({ drafts }) =>
    JSON.stringify(drafts.filter(({ path }) => isWanted(path)).map(({ text: _, ...place }) => place)),
  );
  return useMemo(() => {
    const places: (LineRange & { id: string; path: string })[] = JSON.parse(drafts);
    const fresh = places.filter((place) => !saved.some(({ id }) => id === place.id));
    return [
      ...saved.map((comment) => ({ id: comment.id, path: comment.path, range: comment, saved: comment })),
      ...fresh.map(({ id, path, ...range }) => ({ id, path, range })),
    ];
  }, [saved, drafts]);
}
