/**
 * Keeps terminals at the size of their panes until the user goes back to the canvas. An agent redraws its whole
 * conversation at every resize, so going from one workspace to the next must resize nothing.
 */
import { useContext, useEffect } from "react";
import { create } from "zustand";
import { CANVAS, type Grid, useSocket, useView } from "#core";
import { IsShownContext, useIsPhone } from "#core/ui";
import { findSession, useSession } from "../sessions/sessions";
import { useSizeOverride } from "../terminals/TerminalView";

const usePaneGrids = create<Record<string, Grid>>(() => ({}));

const isSame = (a: Grid | undefined, b: Grid) => a?.cols === b.cols && a.rows === b.rows;

/** Fits a terminal to its pane. Returns the function that takes its size back, if another window has fitted it since. */
export function usePaneSize(session: string, grid: Grid | null): () => void {
  const socket = useSocket();
  const isShown = useContext(IsShownContext);

  function fit() {
    if (!grid || !isShown) return;
    if (!isSame(usePaneGrids.getState()[session], grid)) usePaneGrids.setState({ [session]: grid });
    else if (!document.hidden && !isSame(findSession(session), grid)) socket?.send({ type: "fit", session, grid });
  }

  // biome-ignore lint/correctness/useExhaustiveDependencies: only a new size, or coming into view, is a reason to fit
  useEffect(fit, [session, isShown, grid?.cols, grid?.rows]);
  return fit;
}

export function PaneSizes() {
  const grids = usePaneGrids();
  const isPhone = useIsPhone();
  const isOver = useView() === CANVAS || isPhone;
  useEffect(() => (isOver ? usePaneGrids.setState({}, true) : undefined), [isOver]);
  return !isOver && Object.entries(grids).map(([id, grid]) => <PaneSize key={id} id={id} grid={grid} />);
}

function PaneSize({ id, grid }: { id: string; grid: Grid }) {
  useSizeOverride(id, useSession(id) ? grid : null, { isEager: true });
  return null;
}
