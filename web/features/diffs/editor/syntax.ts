/** Parses a file for syntax colours. Each side is parsed alone, or a changed quote would spoil all colours after it. */

import { type Language, LanguageDescription } from "@codemirror/language";
import { languages } from "@codemirror/language-data";
import { highlightTree, tagHighlighter, tags } from "@lezer/highlight";
import type { DiffSide } from "../../../core/api";
import { splitPath } from "../labels";
import type { DiffRow } from "../rows";

/** Parsing gives way to the page this often. */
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

/** Null for a language that is unknown or could not be loaded, which is then plain text. */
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
