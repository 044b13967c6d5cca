/**
 * Decides how much of each node is drawn. Changes are spread over frames, since opening several terminals in one would
 * stall the page.
 */
import { type Rect, useViewportStore } from "@xyflow/react";
import { useEffect, useState } from "react";
import { useFocus } from "#core";
import { textScale, useAppearance } from "../settings/appearance";
import { areaOf, overlaps, READABLE_ZOOM } from "./geometry";
import { useIsMaximised } from "./store";

/** "card" when a node is too small to read, "frame" while it is out of view, and otherwise "live". */
export type DetailLevel = "card" | "frame" | "live";

/** Text keeps this size on screen as the canvas shrinks, until its node is too small for it. */
const SCREEN_FONT_SIZE = 15;
/** Steps in canvas pixels, so that cards are not laid out again on every frame of a zoom. */
const FONT_STEP = 4;
/** The share of an animation frame that each level takes to draw. */
const COSTS: Record<DetailLevel, number> = { live: 1, card: 0.2, frame: 0.2 };

interface RenderTask {
  cost: number;
  isInView: boolean;
  apply(): void;
}

const waiting = new Set<RenderTask>();
let isScheduled = false;

function schedule(): void {
  if (isScheduled || waiting.size === 0) return;
  isScheduled = true;
  requestAnimationFrame(() => {
    isScheduled = false;
    let spent = 0;
    for (const task of [...waiting].sort((a, b) => Number(b.isInView) - Number(a.isInView))) {
      spent += task.cost;
      if (spent > 1) break;
      waiting.delete(task);
      task.apply();
    }
    schedule();
  });
}

export const useScale = () => useAppearance(textScale);

export function useIsZoomedOut(): boolean {
  const scale = useScale();
  return useViewportStore(({ transform }) => transform[2] < READABLE_ZOOM * scale);
}

export function useDetailLevel(id: string, box: Rect): DetailLevel {
  const isZoomedOut = useIsZoomedOut();
  const isInView = useViewportStore((view) => {
    const [x, y, zoom] = view.transform;
    return overlaps(box, areaOf({ x, y, zoom }, view));
  });
  const isMaximised = useIsMaximised(id);
  const isActive = useFocus(({ active }) => active === id);
  const wanted = isMaximised ? "live" : isZoomedOut ? "card" : isInView ? "live" : "frame";
  const [detailLevel, setDetailLevel] = useState<DetailLevel>(isZoomedOut ? "card" : "frame");
  // The user may be typing already.
  if (isActive && wanted === "live" && detailLevel !== wanted) setDetailLevel(wanted);

  useEffect(() => {
    if (detailLevel === wanted) return;
    const task = { cost: COSTS[wanted], isInView, apply: () => setDetailLevel(wanted) };
    waiting.add(task);
    schedule();
    return () => void waiting.delete(task);
  }, [detailLevel, wanted, isInView]);
  return detailLevel;
}

/** Returns a font size, in canvas pixels, that is readable at the current zoom. */
export function useCardFontSize(): number {
  const size = SCREEN_FONT_SIZE * useScale();
  return useViewportStore(({ transform }) => Math.round(size / transform[2] / FONT_STEP) * FONT_STEP);
}
