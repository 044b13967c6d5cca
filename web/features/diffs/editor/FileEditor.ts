/** One file's read-only CodeMirror editor. It is as tall as its rows, and the column of files does the scrolling. */
import { diff } from "@codemirror/merge";
import { type ChangeSpec, EditorState, Text } from "@codemirror/state";
import { BlockType, EditorView, highlightSpecialChars, type KeyBinding, keymap } from "@codemirror/view";
import { READING_DEPTH, scaleOf, scrollIntoView } from "../FileColumn";
import type { RowSpan } from "../rows";
import { type DiffDocument, diffDocument, insetDecorations, rowAt, selectedRows, setDiffDocument } from "./document";
import { highlighting } from "./highlighting";
import { lineNumbers } from "./lineNumbers";

/** Clear of a file's header, which stays at the top. */
const CURSOR_MARGIN = 64;
// A screen keyboard would rise at each tap on an editable element.
const isTouch = matchMedia("(pointer: coarse)").matches;

interface Options {
  parent: HTMLElement;
  scroller: HTMLElement;
  label: string;
  onComment(span: RowSpan): void;
  /** The cursor would leave the file. */
  onLeave(step: 1 | -1): void;
  hasEmptyDraft(): boolean;
}

export class FileEditor {
  readonly #view: EditorView;
  readonly #options: Options;

  constructor(first: DiffDocument, options: Options) {
    this.#options = options;
    const moves = ([1, -1] as const).map((step): KeyBinding => {
      const key = step > 0 ? "ArrowDown" : "ArrowUp";
      return { key, run: () => this.#move(step, false), shift: () => this.#move(step, true) };
    });
    this.#view = new EditorView({
      parent: options.parent,
      doc: textOf(first),
      extensions: [
        diffDocument.init(() => first),
        insetDecorations,
        highlighting,
        // A finger has no Shift key, and a drag scrolls: its second tap ends the range.
        lineNumbers(
          () => this.comment(),
          () => isTouch && options.hasEmptyDraft(),
        ),
        keymap.of(moves),
        highlightSpecialChars(),
        EditorState.readOnly.of(true),
        EditorView.editable.of(!isTouch),
        EditorView.lineWrapping,
        EditorView.contentAttributes.of({ "aria-label": options.label, tabindex: "0" }),
        EditorView.scrollHandler.of((_, { head }, { y, yMargin }) =>
          this.#scroll(head, y === "start" ? yMargin : null),
        ),
      ],
    });
    this.#view.dom.addEventListener("mousedown", () => this.#rescale(), { capture: true });
  }

  destroy(): void {
    this.#view.destroy();
  }

  measure(): void {
    this.#view.requestMeasure();
  }

  /** Shows a new document, keeping the scroll position and the focus. */
  show(next: DiffDocument): void {
    const view = this.#view;
    const isNew = next.rows !== view.state.field(diffDocument).rows;
    const changes = view.state.changes(isNew ? changesBetween(view.state.doc, textOf(next)) : []);
    const read = changes.empty ? null : this.#topVisibleRow();
    const hold = read && EditorView.scrollIntoView(changes.mapPos(read.from, 1), { y: "start", yMargin: read.depth });
    const focused = document.activeElement;
    view.dispatch({ changes, effects: hold ? [setDiffDocument.of(next), hold] : setDiffDocument.of(next) });
    if (focused instanceof HTMLElement && focused !== document.activeElement) focused.focus({ preventScroll: true });
  }

  /** Focuses the file's first or last change. */
  focus(atEnd: boolean): void {
    const { rows } = this.#view.state.field(diffDocument);
    const changed = rows.flatMap(({ sign }, index) => (sign === " " ? [] : [index]));
    this.#view.focus();
    this.goTo(changed.at(atEnd ? -1 : 0) ?? 0);
  }

  goTo(row: number, where: "nearest" | "centre" = "nearest"): void {
    const anchor = this.#view.state.doc.line(row + 1).from;
    const yMargin = this.#options.scroller.getBoundingClientRect().height / 3;
    const effects = EditorView.scrollIntoView(anchor, where === "centre" ? { y: "start", yMargin } : {});
    this.#view.dispatch({ selection: { anchor }, effects });
  }

  regainFocus(): void {
    this.#view.focus();
  }

  /** Starts a comment on the selected rows or, without the focus, on the first change in view. */
  comment(): void {
    const { state, hasFocus } = this.#view;
    if (!hasFocus) {
      const top = rowAt(state, this.#topVisibleRow()?.from ?? 0);
      const changed = state.field(diffDocument).rows.findIndex(({ sign }, index) => index >= top && sign !== " ");
      this.goTo(changed < 0 ? top : changed);
    }
    this.#options.onComment(selectedRows(this.#view.state));
  }

  /** Remeasures, since no event tells the editor that the canvas has zoomed. Asking for coordinates forces it now. */
  #rescale(): void {
    this.#view.requestMeasure();
    this.#view.coordsAtPos(this.#view.viewport.from);
  }

  #move(step: 1 | -1, extend: boolean): boolean {
    const { state } = this.#view;
    const { anchor, head } = state.selection.main;
    let row = rowAt(state, head) + step;
    const fold = state
      .field(diffDocument)
      .insets.find(({ kind, span }) => kind === "fold" && span[0] <= row && row <= span[1]);
    if (fold) row = step > 0 ? fold.span[1] + 1 : fold.span[0] - 1;
    if (row >= 0 && row < state.doc.lines) {
      const { from } = state.doc.line(row + 1);
      this.#view.dispatch({ selection: { anchor: extend ? anchor : from, head: from }, scrollIntoView: true });
    } else if (!extend) this.#options.onLeave(step);
    return true;
  }

  /** Returns the row being read and its `depth` on screen, or null if the column's top is not in this file. */
  #topVisibleRow(): { from: number; depth: number } | null {
    const { scroller } = this.#options;
    const view = this.#view;
    this.#rescale();
    const top = scroller.getBoundingClientRect().top - view.documentTop;
    const height = top + READING_DEPTH * scaleOf(scroller);
    if (top <= 0 || height >= view.contentHeight) return null;
    const { from } = view.lineBlockAtHeight(height);
    return { from, depth: this.#blockAt(from).top - top };
  }

  #blockAt(position: number) {
    const block = this.#view.lineBlockAt(position);
    return (Array.isArray(block.type) && block.type.find(({ type }) => type === BlockType.Text)) || block;
  }

  #scroll(position: number, depth: number | null): boolean {
    const { scroller } = this.#options;
    const block = this.#blockAt(position);
    const top = this.#view.documentTop + block.top;
    if (depth === null) scrollIntoView(scroller, { top, bottom: top + block.height }, CURSOR_MARGIN);
    else scroller.scrollTop += (top - scroller.getBoundingClientRect().top - depth) / scaleOf(scroller);
    return true;
  }
}

function textOf({ rows }: DiffDocument): Text {
  return Text.of(rows.map(({ text }) => text));
}

const DIFF_LIMITS = { scanLimit: 2000, timeout: 20 };

/**
 * Diffs two texts by line, encoding each distinct line as a character, so that the cursor and scroll position follow.
 */
export function changesBetween(before: Text, after: Text): ChangeSpec[] {
  const codes = new Map<string, string>();
  const encode = (line: string) =>
    codes.get(line) ?? codes.set(line, String.fromCharCode(codes.size + 0x100)).get(line);
  const [old, now] = [before, after].map((text) => text.toJSON().map(encode).join("")) as [string, string];
  const start = (text: Text, row: number) => (row < text.lines ? text.line(row + 1).from : text.length + 1);
  return diff(old, now, DIFF_LIMITS).map(({ fromA, toA, fromB, toB }) => {
    // The last line has no break after it, so a change at the end takes the break before it.
    const shift = toA === before.lines && toB === after.lines ? 1 : 0;
    const from = (text: Text, row: number) => Math.max(0, start(text, row) - shift);
    return {
      from: from(before, fromA),
      to: from(before, toA),
      insert: after.slice(from(after, fromB), from(after, toB)),
    };
  });
}
