/** Colours row backgrounds, changed words and syntax, for the visible rows only. */
import { type Language, LanguageDescription } from "@codemirror/language";
import { languages } from "@codemirror/language-data";
import { presentableDiff } from "@codemirror/merge";
import type { Range } from "@codemirror/state";
import { Decoration, type DecorationSet, type EditorView, ViewPlugin, type ViewUpdate } from "@codemirror/view";
import { highlightTree, tagHighlighter, tags } from "@lezer/highlight";
import type { DiffSide } from "#core";
import { splitPath } from "../labels";
import { type DiffRow, pairChangedRows } from "../rows";
import { classesOf, diffDocument, rowAt } from "./document";

/** Two rows that differ by more are different lines, and marking their words would only be noise. */
const MAX_CHANGED_SHARE = 0.6;
const MAX_INDENT = 14;
const WORD = Decoration.mark({ class: "diff-word" });

function changedWords(row: DiffRow, partner: DiffRow): [from: number, to: number][] {
  const [old, now] = row.sign === "-" ? [row.text, partner.text] : [partner.text, row.text];
  const changes = presentableDiff(old, now, { scanLimit: 200 });
  const changed = changes.reduce((sum, { fromA, toA, fromB, toB }) => sum + toA - fromA + toB - fromB, 0);
  if (changed > MAX_CHANGED_SHARE * (old.trim().length + now.trim().length)) return [];
  return changes.map(({ fromA, toA, fromB, toB }) => (row.sign === "-" ? [fromA, toA] : [fromB, toB]));
}

/** Indents a wrapped row's continuation, unless the row has tabs, whose stops would shift. */
function hangingIndent({ text }: DiffRow): Record<string, string> {
  const indent = text.length - text.trimStart().length;
  return text.includes("\t") ? {} : { style: `--hanging: ${Math.min(indent + 2, MAX_INDENT)}ch` };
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
      ranges.push(Decoration.line({ class: classesOf(shown, index), attributes: hangingIndent(row) }).range(start));
      const partner = shown.rows[this.#partners.get(index) ?? -1];
      for (const [from, to] of partner ? changedWords(row, partner) : []) mark(WORD, from, to);
      shown.syntax?.(index, (from, to, classes) => mark(Decoration.mark({ class: classes }), from, to));
    }
    return Decoration.set(ranges, true);
  }
}

export const highlighting = ViewPlugin.fromClass(Highlighting, { decorations: ({ decorations }) => decorations });

/** How often parsing yields to the page. */
const SLICE_MS = 8;

/** Calls `paint` for each coloured stretch of a row. */
export type SyntaxHighlighter = (row: number, paint: (from: number, to: number, classes: string) => void) => void;

const highlighter = tagHighlighter([
  { tag: [tags.keyword, tags.operatorKeyword, tags.modifier], class: "code-keyword" },
  { tag: [tags.string, tags.regexp, tags.url, tags.monospace, tags.attributeValue], class: "code-string" },
  { tag: [tags.number, tags.bool, tags.null, tags.atom, tags.escape, tags.self], class: "code-constant" },
  { tag: [tags.attributeName, tags.definition(tags.propertyName), tags.heading], class: "code-constant" },
  { tag: [tags.function(tags.variableName), tags.function(tags.propertyName), tags.macroName], class: "code-function" },
  { tag: [tags.typeName, tags.className, tags.tagName, tags.namespace], class: "code-type" },
  { tag: [tags.comment, tags.meta], class: "code-comment" },
]);

/** Parses each side alone, or a changed quote would spoil all later colours. Null if the language isn't available. */
export async function syntaxOf(path: string, rows: DiffRow[], signal: AbortSignal): Promise<SyntaxHighlighter | null> {
  const support = await LanguageDescription.matchFilename(languages, splitPath(path)[1])
    ?.load()
    .catch(() => null);
  if (!support) return null;
  const [old, now] = [
    await parse(support.language, rows, "old", signal),
    await parse(support.language, rows, "new", signal),
  ];
  return (index, paint) => {
    const row = rows[index];
    const { tree, starts } = row?.sign === "-" ? old : now;
    const start = starts[index] ?? 0;
    const shifted = (from: number, to: number, classes: string) => paint(from - start, to - start, classes);
    if (tree && row) highlightTree(tree, highlighter, shifted, start, start + row.text.length);
  };
}

async function parse({ parser }: Language, rows: DiffRow[], side: DiffSide, signal: AbortSignal) {
  let text = "";
  const starts = rows.map((row) => {
    const start = text.length;
    if (row[side] !== null) text += `${row.text}\n`;
    return start;
  });
  const parsing = parser.startParse(text);
  for (let deadline = performance.now() + SLICE_MS; !signal.aborted; ) {
    const tree = parsing.advance();
    if (tree) return { tree, starts };
    if (performance.now() < deadline) continue;
    await new Promise((resume) => setTimeout(resume));
    deadline = performance.now() + SLICE_MS;
  }
  return { tree: null, starts };
}
