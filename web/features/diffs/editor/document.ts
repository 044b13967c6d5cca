/** The contents of an editor: one line per row, plus the folds and comments between them. */
import { type EditorState, type Range, StateEffect, StateField } from "@codemirror/state";
import { Decoration, type DecorationSet, EditorView, WidgetType } from "@codemirror/view";
import type { DiffRow, RowSpan } from "../rows";
import type { SyntaxHighlighter } from "./highlighting";

/** An element that React fills. It stands in place of a fold's rows, or before or after one row. */
export interface Inset {
  element: HTMLElement;
  kind: "fold" | "gap" | "comment";
  span: RowSpan;
}

export interface DiffDocument {
  rows: DiffRow[];
  syntax: SyntaxHighlighter | null;
  insets: Inset[];
  marked: RowSpan[];
}

export const setDiffDocument = StateEffect.define<DiffDocument>();

export const diffDocument = StateField.define<DiffDocument>({
  create: () => ({ rows: [], syntax: null, insets: [], marked: [] }),
  update: (value, { effects }) => effects.find((effect) => effect.is(setDiffDocument))?.value ?? value,
});

export function rowAt(state: EditorState, position: number): number {
  return state.doc.lineAt(position).number - 1;
}

export function selectedRows(state: EditorState): RowSpan {
  const { from, to } = state.selection.main;
  return [rowAt(state, from), rowAt(state, to)];
}

/** Returns the CSS classes of a row and its line numbers. */
export function classesOf({ rows, marked }: DiffDocument, index: number): string {
  const isMarked = marked.some(([first, last]) => first <= index && index <= last);
  return `${{ "+": "added", "-": "removed", " ": "same" }[rows[index]?.sign ?? " "]}${isMarked ? " marked" : ""}`;
}

const ESTIMATED_HEIGHTS = { fold: 28, gap: 28, comment: 90 };

export class InsetWidget extends WidgetType {
  constructor(readonly inset: Inset) {
    super();
  }

  override eq(other: InsetWidget): boolean {
    return other.inset.element === this.inset.element;
  }

  override get estimatedHeight(): number {
    return this.inset.element.offsetHeight || ESTIMATED_HEIGHTS[this.inset.kind];
  }

  // The editor discards what this returns, while the element lives on with whatever was typed into it.
  toDOM(): HTMLElement {
    const holder = document.createElement("div");
    holder.className = "diff-inset";
    holder.append(this.inset.element);
    return holder;
  }
}

function insetsOf(state: EditorState): DecorationSet {
  const ranges = state.field(diffDocument).insets.map((inset): Range<Decoration> => {
    const [from, to] = [state.doc.line(inset.span[0] + 1).from, state.doc.line(inset.span[1] + 1).to];
    const spec = { widget: new InsetWidget(inset), block: true };
    if (inset.kind === "fold") return Decoration.replace(spec).range(from, to);
    return Decoration.widget({ ...spec, side: inset.kind === "gap" ? -1 : 1 }).range(inset.kind === "gap" ? from : to);
  });
  return Decoration.set(ranges, true);
}

export const insetDecorations = EditorView.decorations.compute([diffDocument], insetsOf);
