/** Navigates, moves and resizes nodes by keyboard, and recovers the focus when a key removes the focused element. */

import type { XYPosition } from "@xyflow/react";
import type { CanvasNode } from "../../core/api";
import { activate, goToNode, useFocus } from "../../core/store";
import { CELL } from "../../terminal/appearance";
import { areaInView, keepInView } from "./camera";
import { saveBoxesSoon } from "./edits";
import { centreOf, nearestInDirection, nearestValidSize, overlaps } from "./geometry";
import { shifted, withMembers } from "./gestures";
import { findNodeKind } from "./registries";
import { focusFrame } from "./selection";
import { SNAP_GRID } from "./snap";
import { activeNode, projectNodes, targetNodes, useCanvas } from "./store";

const TERMINAL_STEP = { x: 5 * CELL.width, y: 2 * CELL.height };

/** Whether plain keys are the canvas's. A button, the list, and what a node holds have their own uses for them. */
export function canvasHasFocus(): boolean {
  return !document.activeElement?.closest("button, a, summary, nav, .panel-body");
}

/** To the node that the tab is on, or the one nearest the middle of the view. */
export function goToCanvas(): void {
  const area = areaInView();
  const node = activeNode() ?? (area && nearestInDirection(centreOf(area), { x: 0, y: 0 }, projectNodes()));
  (document.activeElement as HTMLElement | null)?.blur();
  if (!node) return;
  focusFrame(node.id);
  keepInView(node);
}

export function goTowards(direction: XYPosition): void {
  // A group is where its name is, or it would hide behind the member in its middle.
  const places = projectNodes().map((node) => (node.kind === "group" ? { ...node, height: 0 } : node));
  const here = places.find(({ id }) => id === useFocus.getState().active);
  if (here) focusFrame((nearestInDirection(centreOf(here), direction, places) ?? here).id);
  else goToCanvas();
}

export function enterNode({ id, kind }: CanvasNode): void {
  goToNode(id);
  findNodeKind(kind)?.onEnter?.(id);
}

export function moveTowards({ x, y }: XYPosition): void {
  const [chosen, { pendingBoxes }] = [targetNodes(), useCanvas.getState()];
  // A group that is under way picks up nothing that it passes over.
  const isUnderWay = chosen.every(({ id }) => id in pendingBoxes);
  const carried = withMembers(chosen).filter(({ id }) => !isUnderWay || id in pendingBoxes);
  saveBoxesSoon(shifted(carried, { x: x * SNAP_GRID, y: y * SNAP_GRID }));
  const [area, [first]] = [areaInView(), targetNodes()];
  if (area && first && !overlaps(first, area)) keepInView(first);
}

export function resizeTowards({ x, y }: XYPosition): void {
  for (const { id, kind, width, height } of targetNodes()) {
    const step = kind === "session" ? TERMINAL_STEP : { x: SNAP_GRID, y: SNAP_GRID };
    saveBoxesSoon({ [id]: nearestValidSize(kind, { width: width + x * step.x, height: height + y * step.y }) });
  }
}

const CHECK_MS = 100;
/** Most of what a key does waits for the server. */
const WATCH_MS = 3000;

const isFocusLost = () =>
  document.activeElement === document.body &&
  !useFocus.getState().toFocus &&
  !document.querySelector(".loading, .dialog");

/** To a node as a whole, so that no stray key reaches a program. The view stays where it is. */
function focusNodeInView(): void {
  const area = areaInView();
  if (!area) return;
  const inView = projectNodes().filter((node) => node.kind !== "group" && overlaps(node, area));
  const node = activeNode() ?? nearestInDirection(centreOf(area), { x: 0, y: 0 }, inView);
  if (!node) return;
  activate(node.id);
  focusFrame(node.id);
}

/** Hands the keyboard to the row that it was in, or else to the canvas. Returns the function that stops this. */
export function recoverLostFocus(): void {
  const options = { capture: true, passive: true };
  let timer: ReturnType<typeof setInterval> | undefined;
  const stop = () => clearInterval(timer);

  function watch({ target }: KeyboardEvent) {
    stop();
    // Someone whose terminal or note is closed from elsewhere is still typing for it.
    if (!(target instanceof Element) || target === document.body || target.matches("textarea")) return;
    const row = target.closest(".session-row");
    const end = performance.now() + WATCH_MS;
    let wasFocusLost = false;
    timer = setInterval(() => {
      // Twice, since a menu or a dialog hands the keyboard back a moment after it has gone.
      if (wasFocusLost && isFocusLost()) {
        if (row?.isConnected) row.querySelector<HTMLElement>(".open")?.focus({ preventScroll: true });
        else focusNodeInView();
      }
      wasFocusLost = isFocusLost();
      if (performance.now() > end) stop();
    }, CHECK_MS);
  }

  window.addEventListener("keydown", watch, options);
  for (const type of ["pointerdown", "wheel"]) window.addEventListener(type, stop, options);
}
