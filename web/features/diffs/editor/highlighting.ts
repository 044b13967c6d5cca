/** Colours row backgrounds, changed words and syntax, for the visible rows only. */

import { presentableDiff } from "@codemirror/merge";
import type { Range } from "@codemirror/state";
import { Decoration, type DecorationSet, type EditorView, ViewPlugin, type ViewUpdate } from "@codemirror/view";
import { type DiffRow, pairChangedRows } from "../rows";
import { classesOf, diffDocument, rowAt } from "./document";

/** Two rows that differ by more are different lines, and marking their words would only be noise. */
const MOST_CHANGED = 0.6;
const MOST_HANGING = 14;
const WORD = Decoration.mark({ class: "diff-word" });

function changedWords(row: DiffRow, partner: DiffRow): [from: number, to: number][] {
  const [old, now] = row.sign === "-" ? [row.text, partner.text] : [partner.text, row.text];
  const changes = presentableDiff(old, now, { scanLimit: 200 });
  const changed = changes.reduce((sum, { fromA, toA, fromB, toB }) => sum + toA - fromA + toB - fromB, 0);
  if (changed > MOST_CHANGED * (old.trim().length + now.trim().length)) return [];
  return changes.map(({ fromA, toA, fromB, toB }) => (row.sign === "-" ? [fromA, toA] : [fromB, toB]));
}

/** The rest of a wrapped row stays under its indentation. Tab stops would not survive that. */
function hangingOf({ text }: DiffRow): Record<string, string> {
  const indent = text.length - text.trimStart().length;
  return text.includes("\t") ? {} : { style: `--hanging: ${Math.min(indent + 2, MOST_HANGING)}ch` };
}

class Highlighting {
  decorations: DecorationSet;
  #partners: Map<number, number>;

  constructor(view: EditorView) {
    this.#partners = pairChangedRows(view.state.field(diffDocument).rows);
    this.decorations = this.#paint(view);
  }

  update({ view, state, startState, viewportChanged }: ViewUpdate): void {
    const [before, now] = [startState.field(diffDocument), state.field(diffDocument)];
    if (before.rows !== now.rows) this.#partners = pairChangedRows(now.rows);
    if (viewportChanged || before !== now) this.decorations = this.#paint(view);
  }

  #paint({ state, viewport }: EditorView): DecorationSet {
    const shown = state.field(diffDocument);
    const folds = shown.insets.filter(({ kind }) => kind === "fold").map(({ span }) => span);
    const ranges: Range<Decoration>[] = [];
    for (let index = rowAt(state, viewport.from); index <= rowAt(state, viewport.to); index++) {
      const row = shown.rows[index];
      if (!row || folds.some(([first, last]) => first <= index && index <= last)) continue;
      const start = state.doc.line(index + 1).from;
      const mark = (style: Decoration, from: number, to: number) =>
        from < to && ranges.push(style.range(start + from, start + to));
      ranges.push(Decoration.line({ class: classesOf(shown, index), attributes: hangingOf(row) }).range(start));
      const partner = shown.rows[this.#partners.get(index) ?? -1];
      for (const [from, to] of partner ? changedWords(row, partner) : []) mark(WORD, from, to);
      shown.syntax?.(index, (from, to, classes) => mark(Decoration.mark({ class: classes }), from, to));
    }
    return Decoration.set(ranges, true);
  }
}

export const highlighting = ViewPlugin.fromClass(Highlighting, { decorations: ({ decorations }) => decorations });
