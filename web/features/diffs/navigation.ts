/** Moves between a diff's files and comments. */
import { api, byId, type DiffBase, type LineComment } from "#core";
import { showError } from "#core/ui";
import { CHECKOUT, type DiffAction } from "./actions";
import type { DiffState } from "./DiffState";
import type { FileColumn } from "./FileColumn";

export type CommentRef = Pick<LineComment, "id" | "path">;

/** Returns the focused file, or else the one at the top. */
function currentFile(diffState: DiffState, column: FileColumn): string | undefined {
  const { diff, current } = diffState.state;
  const focused = document.activeElement?.closest<HTMLElement>("[data-path]");
  if (focused && column.scroller.contains(focused)) {
    const [box, frame] = [focused.getBoundingClientRect(), column.scroller.getBoundingClientRect()];
    if (box.bottom > frame.top && box.top < frame.bottom) return focused.dataset.path;
  }
  return (diff?.files.find(({ path }) => path === current) ?? diff?.files[0])?.path;
}

/** Goes to a file. The column holds the focus until its lines load, which never happens if it is closed or binary. */
export function goToFile(diffState: DiffState, column: FileColumn, path: string): void {
  column.show(path);
  column.focus();
  diffState.set({ pendingAction: diffState.state.isOpen.get(path) === false ? null : { path, action: "focus" } });
}

/** Goes to the next or previous file. `byLine` is for a cursor leaving its file: it skips files without lines. */
export function stepFile(
  diffState: DiffState,
  column: FileColumn,
  step: 1 | -1,
  { from = currentFile(diffState, column), byLine = false } = {},
): void {
  const paths = diffState.state.diff?.files.map(({ path }) => path) ?? [];
  const index = paths.indexOf(from ?? "");
  const ahead = step > 0 ? paths.slice(index + 1) : paths.slice(0, Math.max(index, 0)).reverse();
  const drawn = byLine && ahead.slice(0, 30).find((path) => column.sectionOf(path)?.querySelector(".cm-editor"));
  if (drawn) diffState.set({ current: drawn, pendingAction: { path: drawn, action: step > 0 ? "focus" : "focusEnd" } });
  else if (ahead[0]) goToFile(diffState, column, ahead[0]);
}

function commentHere(diffState: DiffState, column: FileColumn): void {
  const path = currentFile(diffState, column);
  if (path && column.sectionOf(path)?.querySelector(".cm-editor"))
    diffState.set({ pendingAction: { path, action: "comment" } });
}

export function goToComment(diffState: DiffState, column: FileColumn, { id, path }: CommentRef): void {
  if (!column.sectionOf(path)) column.scroller.scrollTop = 0;
  else {
    diffState.setOpen([path], true);
    column.show(path);
    diffState.set({ pendingAction: { path, action: "show", id } });
  }
}

export function compareWith(diffState: DiffState, against: DiffBase): void {
  if (diffState.node === CHECKOUT) diffState.set({ against });
  else api.PATCH("/api/diffs/{id}", { ...byId(diffState.node), body: { against } }).catch(showError);
}

export function actionsOf(diffState: DiffState, column: FileColumn): Record<DiffAction, () => void> {
  return {
    next: () => stepFile(diffState, column, 1),
    previous: () => stepFile(diffState, column, -1),
    comment: () => commentHere(diffState, column),
    send: () => diffState.set({ isSending: Boolean(diffState.state.diff?.comments.length) }),
    compare: () => compareWith(diffState, diffState.state.diff?.against === "head" ? "base" : "head"),
    toggle() {
      const path = currentFile(diffState, column);
      if (!path) return;
      diffState.setOpen([path], !diffState.state.isOpen.get(path));
      goToFile(diffState, column, path);
    },
  };
}
