/** The gutter with both line numbers and the sign. A click or a drag on it picks the rows for a comment. */
import { type EditorView, GutterMarker, gutter } from "@codemirror/view";
import type { DiffRow } from "../rows";
import { classesOf, diffDocument, InsetWidget, rowAt, selectedRows } from "./document";

class LineNumbers extends GutterMarker {
  readonly #cells: string[];
  override elementClass: string;

  constructor(row: DiffRow | undefined, classes: string) {
    super();
    this.#cells = row ? [`${row.old ?? ""}`, `${row.new ?? ""}`, row.sign.replace("-", "−")] : [];
    this.elementClass = classes;
  }

  override eq(other: LineNumbers): boolean {
    return other.elementClass === this.elementClass && other.#cells.join() === this.#cells.join();
  }

  override toDOM(): HTMLElement {
    const marker = document.createElement("div");
    marker.className = "diff-numbers";
    for (const cell of this.#cells) marker.appendChild(document.createElement("span")).textContent = cell;
    return marker;
  }
}

/** Builds the gutter. `onChosen` is called once the picked rows are selected. */
export function lineNumbers(onChosen: () => void, isExtending: () => boolean) {
  function choose(view: EditorView, from: number, event: MouseEvent): void {
    const anchor = event.shiftKey || isExtending() ? view.state.selection.main.anchor : from;
    const listeners = new AbortController();
    const select = (head: number) => view.dispatch({ selection: { anchor, head } });
    const onMove = ({ clientY }: MouseEvent) => select(view.lineBlockAtHeight(clientY - view.documentTop).from);
    const onUp = () => {
      listeners.abort();
      onChosen();
    };
    view.focus();
    select(from);
    window.addEventListener("mousemove", onMove, { signal: listeners.signal });
    window.addEventListener("mouseup", onUp, { signal: listeners.signal });
  }

  return gutter({
    lineMarker({ state }, { from }) {
      const [index, [first, last]] = [rowAt(state, from), selectedRows(state)];
      const classes = `${classesOf(state.field(diffDocument), index)}${first <= index && index <= last ? " chosen" : ""}`;
      return new LineNumbers(state.field(diffDocument).rows[index], classes);
    },
    widgetMarker: (_, widget) =>
      widget instanceof InsetWidget ? new LineNumbers(undefined, `by-${widget.inset.kind}`) : null,
    lineMarkerChange: ({ state, startState, selectionSet }) =>
      selectionSet || state.field(diffDocument) !== startState.field(diffDocument),
    domEventHandlers: {
      mousedown(view, { from }, event) {
        if (!(event instanceof MouseEvent) || event.button !== 0) return false;
        if (!(event.target as Element).closest(".diff-numbers:not(:empty)")) return false;
        // This redraws the event's target, and the canvas would treat a press on a detached element as its own.
        event.stopPropagation();
        choose(view, from, event);
        return true;
      },
    },
  });
}
