/** A whole diff: its toolbar, file list, files and footer. On a phone it fills the window. */
import "./diff.css";
import "./toolbars.css";
import "./lines.css";
import "./comments.css";
import { Check, ChevronLeft } from "lucide-react";
import { Dialog } from "radix-ui";
import { type KeyboardEvent, memo, useContext, useEffect, useLayoutEffect, useMemo, useRef, useState } from "react";
import { useStore } from "zustand";
import { ApiError, type CanvasNode, type ChangedFile, counted, type Diff } from "#core";
import { Callout, closeDialog, IconButton, IsShownContext, Problem, useFocusReturn } from "#core/ui";
import { useNode } from "../canvas/store";
import { useAppearance } from "../settings/appearance";
import { DIFF_KEYS, type DiffAction, shownDiffs } from "./actions";
import { CommentBox, useThreads } from "./CommentBox";
import { type DiffState, DiffStateContext, diffStateOf, useDiffState, useDiffStore } from "./DiffState";
import { FileColumn, FileColumnContext } from "./FileColumn";
import { FileList } from "./FileList";
import { FileSection } from "./FileSection";
import { actionsOf, goToComment, goToFile } from "./navigation";
import { useCurrentDiff } from "./queries";
import { SendPanel } from "./SendPanel";
import { DiffFooter, DiffToolbar } from "./toolbars";

/** In a narrower view the file list covers the files. */
const NARROW = 640;

export function DiffView({ node }: { node: CanvasNode }) {
  const { against, session = "", folder = "" } = node.settings;
  const diffState = useMemo(() => diffStateOf(node.id, session, folder), [node.id, session, folder]);
  return <DiffBody diffState={diffState} against={against} session={session} />;
}

interface DiffBodyProps {
  diffState: DiffState;
  against: string | undefined;
  /** The agent that gets the comments, unless the user chooses another. */
  session: string;
}

export function DiffBody({ diffState, against, session }: DiffBodyProps) {
  const problem = useCurrentDiff(diffState, against, session);
  const isGone = problem instanceof ApiError && problem.code === "bad_folder";
  const diff = useStore(diffState.store, (state) => state.diff);
  const fontSize = useAppearance((appearance) => appearance.fontSize);
  return (
    <DiffStateContext value={diffState}>
      <div className="diff column nodrag nopan nokey" style={{ ["--code-size" as string]: `${fontSize - 1}px` }}>
        <Problem text={problem?.message} />
        {diff && !isGone && <DiffContent key={diffState.key.join()} diff={diff} against={against} session={session} />}
        {!diff && !problem && <p className="diff-empty">Reading the changes…</p>}
      </div>
    </DiffStateContext>
  );
}

type DiffContentProps = { diff: Diff; against?: string; session: string };

const DiffContent = memo(function DiffContent({ diff, against, session }: DiffContentProps) {
  const diffState = useDiffState();
  const scroller = useRef<HTMLElement>(null);
  const [column, setColumn] = useState<FileColumn | null>(null);
  const [isListWanted, setListWanted] = useState<boolean | null>(null);
  const [isNarrow, setNarrow] = useState(false);
  const isSending = useDiffStore((state) => state.isSending);
  const { files, comments } = diff;

  useLayoutEffect(() => {
    const made = new FileColumn(scroller.current as HTMLElement, diffState);
    const frame = made.scroller.parentElement as HTMLElement;
    const measure = () => setNarrow(frame.offsetWidth < NARROW);
    const sizes = new ResizeObserver(measure);
    sizes.observe(frame);
    measure();
    setColumn(made);
    return () => {
      made.dispose();
      sizes.disconnect();
    };
  }, [diffState]);

  const actions = useMemo(() => column && actionsOf(diffState, column), [diffState, column]);
  const isShown = useContext(IsShownContext);
  useEffect(() => {
    if (!actions || !isShown) return;
    shownDiffs.set(diffState.node, actions);
    return () => void shownDiffs.delete(diffState.node);
  }, [actions, diffState, isShown]);

  // The node's body gets the focus, but only the column scrolls by keyboard.
  useEffect(() => {
    const frame = column?.scroller.closest<HTMLElement>(".panel-body");
    const pass = (event?: FocusEvent) =>
      frame?.contains((event?.relatedTarget as Node | null) ?? null) || column?.focus();
    if (frame && frame === document.activeElement) pass();
    frame?.addEventListener("focus", pass);
    return () => frame?.removeEventListener("focus", pass);
  }, [column]);

  // The send panel takes the focus, so it must never reopen by itself.
  const hasComments = comments.length > 0;
  useEffect(() => (hasComments ? () => diffState.set({ isSending: false }) : undefined), [hasComments, diffState]);

  // An editor counts as a text field, so the page's shortcuts don't reach it.
  function onKeyDown(event: KeyboardEvent) {
    const isChord = event.metaKey || (event.ctrlKey && !event.altKey);
    const action = Object.entries(DIFF_KEYS).find(([, key]) => key === event.key)?.[0] as DiffAction | undefined;
    if (!action || isChord || (event.target as Element).matches("input, textarea, select")) return;
    event.preventDefault();
    actions?.[action]();
  }

  function pick(path: string) {
    if (isNarrow) setListWanted(null);
    diffState.setOpen([path], true);
    if (column) goToFile(diffState, column, path);
  }

  function stopSending() {
    const focused = document.activeElement;
    diffState.set({ isSending: false });
    if (focused === document.body || focused?.closest(".diff-send")) column?.focus();
  }

  const isListShown = files.length > 0 && (isListWanted ?? !isNarrow);
  return (
    <FileColumnContext value={column}>
      <DiffToolbar
        diff={diff}
        against={against}
        isListShown={isListShown}
        onToggleList={() => setListWanted(!isListShown)}
      />
      {/* biome-ignore lint/a11y/noStaticElementInteractions: it hears the keys of the controls in it */}
      <div className={isNarrow ? "diff-main narrow" : "diff-main"} onKeyDown={onKeyDown}>
        {isListShown && <FileList files={files} onPick={pick} />}
        {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls */}
        <section ref={scroller} className="diff-column" tabIndex={0} aria-label="Changes">
          <div>
            <OrphanedComments files={files} />
            {files.map((file) => (
              <FileSection key={file.path} file={file} />
            ))}
            {diff.omitted > 0 && (
              <Callout text={`${counted(diff.omitted, "more file")} changed, and can't be listed.`} />
            )}
            {files.length === 0 && <EmptyDiff diff={diff} />}
          </div>
        </section>
      </div>
      {hasComments && isSending && column ? (
        <SendPanel
          comments={comments}
          session={session}
          onShow={(comment) => goToComment(diffState, column, comment)}
          onClose={stopSending}
        />
      ) : (
        <DiffFooter
          diff={diff}
          onShow={(draft) => column && goToComment(diffState, column, draft)}
          onSend={() => actions?.send()}
        />
      )}
    </FileColumnContext>
  );
});

function EmptyDiff({ diff: { problem, against, base } }: { diff: Diff }) {
  return (
    <div className="diff-empty">
      {problem ? (
        <Callout text={problem} />
      ) : (
        <>
          <Check size={22} />
          <strong>{against === "head" ? "Nothing uncommitted" : `No changes since ${base ?? "the start"}`}</strong>
          <p>Changes show here as they are made.</p>
        </>
      )}
    </div>
  );
}

/** Shows comments on files that the diff no longer lists, as after a commit. */
function OrphanedComments({ files }: { files: ChangedFile[] }) {
  const column = useContext(FileColumnContext);
  const listed = useMemo(() => new Set(files.flatMap(({ path, old_path }) => [path, old_path])), [files]);
  const threads = useThreads((path) => !listed.has(path));
  return [...new Set(threads.map(({ path }) => path))].map((path) => (
    <section key={path} className="diff-file">
      <h3>
        <div>
          <span className="diff-path truncate">{path}</span>
          <span className="diff-tag">not in this diff</span>
        </div>
      </h3>
      <div className="diff-body">
        {threads
          .filter((thread) => thread.path === path)
          .map((thread) => (
            <CommentBox key={thread.id} thread={thread} isQuoted onDone={() => column?.focus()} />
          ))}
      </div>
    </section>
  ));
}

export function DiffScreen({ opened }: { opened: CanvasNode }) {
  const node = useNode(opened.id) ?? opened;
  // Adds a history entry, so that the phone's Back closes only this.
  useEffect(() => {
    if (!history.state?.diff) history.pushState({ ...history.state, diff: true }, "");
    window.addEventListener("popstate", closeDialog);
    return () => window.removeEventListener("popstate", closeDialog);
  }, []);
  const goBack = () => history.back();
  return (
    <Dialog.Root open onOpenChange={goBack}>
      <Dialog.Content
        className="diff-screen column"
        aria-describedby={undefined}
        // In a comment, Escape belongs to the comment.
        onEscapeKeyDown={(event) => event.target instanceof HTMLTextAreaElement && event.preventDefault()}
        onInteractOutside={(event) => event.preventDefault()}
        {...useFocusReturn()}
      >
        <header className="row">
          <IconButton icon={ChevronLeft} label="Back" onClick={goBack} />
          <Dialog.Title className="dialog-title truncate">{node.title}</Dialog.Title>
        </header>
        <DiffView node={node} />
      </Dialog.Content>
    </Dialog.Root>
  );
}
