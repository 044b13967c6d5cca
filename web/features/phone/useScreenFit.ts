/** "Fit to this screen": resizes a terminal to the phone while it is shown there. */
import { type RefObject, useLayoutEffect, useState } from "react";
import type { Grid } from "../../core/api";
import { CELL, PADDING } from "../../terminal/appearance";
import { textScale, useAppearance } from "../settings/appearance";
import { useSizeOverride } from "../terminals/useSizeOverride";
import { type VisibleArea, visibleHeight } from "./visibleArea";

const SMALLEST = { cols: 20, rows: 10 };

export interface ScreenFit {
  isOn: boolean;
  toggle(): void;
}

type ElementRef = RefObject<HTMLElement | null>;

/**
 * "Fit to this screen". The size is taken when it is turned on and when the phone is turned. A keyboard, a request
 * or a growing text box only covers part of it, since an agent redraws its whole conversation at every resize.
 */
export function useScreenFit(
  session: string,
  { width, fullHeight }: VisibleArea,
  body: ElementRef,
  notes: ElementRef,
): ScreenFit {
  const [isOn, setOn] = useState(false);
  const [grid, setGrid] = useState<Grid | null>(null);
  const scale = useAppearance(textScale);

  useLayoutEffect(() => {
    if (!isOn || !body.current) return setGrid(null);
    const covered = (notes.current?.offsetHeight ?? 0) + fullHeight - visibleHeight();
    const cols = (Math.min(width, body.current.clientWidth) / scale - 2 * PADDING.x) / CELL.width;
    const rows = ((body.current.clientHeight + covered) / scale - 2 * PADDING.y) / CELL.height;
    setGrid({ cols: Math.max(SMALLEST.cols, Math.floor(cols)), rows: Math.max(SMALLEST.rows, Math.floor(rows)) });
  }, [isOn, width, fullHeight, scale, body, notes]);

  useSizeOverride(session, grid);
  return { isOn, toggle: () => setOn(!isOn) };
}
