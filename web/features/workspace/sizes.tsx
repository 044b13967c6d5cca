/**
 * Keeps terminals at the size of their panes until the user goes back to the canvas. An agent redraws its whole
 * conversation at every resize, so going from one workspace to the next must resize nothing.
 */
import { useEffect } from "react";
import { create } from "zustand";
import { CANVAS, type Grid, useView } from "#core";
import { useIsPhone } from "#core/ui";
import { useSession } from "../sessions/sessions";
import { useSizeOverride } from "../terminals/TerminalView";

const usePaneGrids = create<Record<string, Grid>>(() => ({}));

export function fitToPane(session: string, grid: Grid): void {
  usePaneGrids.setState({ [session]: grid });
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
