/** A file's rows, with its folds and comments between them. */
import { ArrowDown, ArrowUp, UnfoldVertical } from "lucide-react";
import { type ReactNode, useContext, useEffect, useLayoutEffect, useMemo, useRef, useState } from "react";
import { createPortal } from "react-dom";
import { counted } from "#core";
import { IconButton } from "#core/ui";
import { CommentBox, type CommentThread } from "./CommentBox";
import { useDiffState, useDiffStore } from "./DiffState";
import type { DiffDocument, Inset } from "./editor/document";
import { FileEditor } from "./editor/FileEditor";
import { type FileColumn, FileColumnContext } from "./FileColumn";
import { stepFile } from "./navigation";
import type { ParsedPatch } from "./queries";
import { type DiffRow, findRange, foldsOf, type RowSpan, rangeOf, rowNear } from "./rows";

type InsetContent = Omit<Inset, "element"> & { key: string; content: ReactNode };

export function FileLines({ path, patch, threads }: { path: string; patch: ParsedPatch; threads: CommentThread[] }) {
  const diffState = useDiffState();
  const column = useContext(FileColumnContext) as FileColumn;
  const unfolded = useDiffStore((state) => state.unfolded.get(path));
  const pendingAction = useDiffStore(({ pendingAction }) => (pendingAction?.path === path ? pendingAction : null));
  const parent = useRef<HTMLDivElement>(null);
  const editor = useRef<FileEditor | null>(null);
  const shown = useRef<DiffDocument | null>(null);
  const [elements] = useState(() => new Map<string, HTMLElement>());

  const { diffDocument, contents } = useMemo(() => {
    const { rows, syntax } = patch;
    const regainFocus = () => editor.current?.regainFocus();
    const marked: RowSpan[] = [];
    const comments = threads.map((thread): InsetContent => {
      const found = thread.saved?.outdated ? null : findRange(rows, thread.range);
      if (found) marked.push(found);
      const last = found?.[1] ?? rowNear(rows, thread.range);
      const start = (found && rows[found[0]]?.[thread.range.side]) ?? thread.range.start;
      const moved = { ...thread, range: { ...thread.range, start } };
      const content = <CommentBox key={thread.id} thread={moved} isQuoted={!found} onDone={regainFocus} />;
      return { key: thread.id, kind: "comment", span: [last, last], content };
    });
    const onUnfold = (span: RowSpan) => {
      diffState.unfold(path, span);
      regainFocus();
    };
    const folds = foldsOf(rows, unfolded ?? [], [...marked, ...comments.map(({ span }) => span)]).map(
      (span): InsetContent => {
        const key = `fold ${rows[span[0]]?.old}`;
        const content = <Fold key={key} rows={rows} span={span} onUnfold={onUnfold} />;
        return { key, kind: "fold", span, content };
      },
    );
    const gaps = rows.flatMap(({ skipped }, index): InsetContent[] => {
      const content = skipped > 0 && <p className="diff-fold row hint">{counted(skipped, "unchanged line")}</p>;
      return content ? [{ key: `gap ${index}`, kind: "gap", span: [index, index], content }] : [];
    });
    const contents = [...gaps, ...folds, ...comments].map((inset) => {
      const element = elements.get(inset.key) ?? document.createElement("div");
      elements.set(inset.key, element);
      return { ...inset, element };
    });
    return { diffDocument: { rows, syntax, marked, insets: contents }, contents };
  }, [patch, threads, unfolded, diffState, path, elements]);

  useLayoutEffect(() => {
    shown.current = diffDocument;
    editor.current?.show(diffDocument);
    editor.current ??= new FileEditor(diffDocument, {
      parent: parent.current as HTMLElement,
      scroller: column.scroller,
      label: `Changes in ${path}`,
      onComment: (span) => diffState.beginDraft({ path, ...rangeOf(shown.current?.rows ?? [], span) }),
      onLeave: (step) => stepFile(diffState, column, step, { from: path, byLine: true }),
      hasEmptyDraft: () => diffState.state.drafts.some((draft) => draft.path === path && !draft.text),
    });
    const sizes = new ResizeObserver(() => editor.current?.measure());
    for (const [key, element] of elements) {
      if (diffDocument.insets.some((inset) => inset.key === key)) sizes.observe(element);
      else elements.delete(key);
    }
    return () => sizes.disconnect();
  }, [diffDocument, column, path, diffState, elements]);

  useLayoutEffect(
    () => () => {
      editor.current?.destroy();
      editor.current = null;
    },
    [],
  );

  useEffect(() => {
    if (!pendingAction) return;
    diffState.set({ pendingAction: null });
    if (pendingAction.action === "comment") editor.current?.comment();
    else if (pendingAction.action === "show")
      editor.current?.goTo(contents.find(({ key }) => key === pendingAction.id)?.span[1] ?? 0, "centre");
    // The user may have gone to a terminal while the lines were loading.
    else if (column.scroller.contains(document.activeElement))
      editor.current?.focus(pendingAction.action === "focusEnd");
  }, [pendingAction, contents, diffState, column]);

  const last = patch.rows.reduce((most, row) => Math.max(most, row.old ?? 0, row.new ?? 0), 10);
  return (
    <div ref={parent} className="diff-lines" style={{ ["--digits" as string]: `${last}`.length }}>
      {contents.map(({ key, content, element }) => createPortal(content, element, key))}
    </div>
  );
}

const STEP = 20;

interface Props {
  rows: DiffRow[];
  span: RowSpan;
  /** In old line numbers. */
  onUnfold(span: RowSpan): void;
}

function Fold({ rows, span: [first, last], onUnfold }: Props) {
  const [from, to] = [rows[first]?.old ?? 0, rows[last]?.old ?? 0];
  const isLong = last - first > STEP * 1.5;
  return (
    <div className="diff-fold row hint">
      <button className="row" type="button" onClick={() => onUnfold([from, to])}>
        <UnfoldVertical size={14} />
        Show {counted(last - first + 1, "unchanged line")}
      </button>
      {isLong && first > 0 && (
        <IconButton
          icon={ArrowDown}
          label={`Show the next ${STEP}`}
          onClick={() => onUnfold([from, from + STEP - 1])}
        />
      )}
      {isLong && last < rows.length - 1 && (
        <IconButton icon={ArrowUp} label={`Show the last ${STEP}`} onClick={() => onUnfold([to - STEP + 1, to])} />
      )}
    </div>
  );
}
