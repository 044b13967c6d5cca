/** Navigates, moves and resizes nodes by keyboard, and recovers the focus when a key removes the focused element. */
import type { XYPosition } from "@xyflow/react";
import { activate, type CanvasNode, goToNode, mainViews, useFocus, useView } from "#core";
import { CELL } from "../../terminal/appearance";
import { areaInView, keepInView } from "./camera";
import { saveBoxesSoon } from "./edits";
import { centreOf, nearestInDirection, nearestValidSize, overlaps, SNAP_GRID } from "./geometry";
import { shifted, trackPointer, withMembers } from "./gestures";
import { findNodeKind } from "./registries";
import { activeNode, focusFrame, projectNodes, targetNodes, useCanvas } from "./store";

const TERMINAL_STEP = { x: 5 * CELL.width, y: 2 * CELL.height };

/** Whether plain keys go to the canvas. Buttons, the list and a node's content have their own uses for them. */
export function canvasHasFocus(): boolean {
  return !document.activeElement?.closest("button, a, summary, nav, .panel-body");
}

/** Focuses the active node, or else the one nearest the centre of the view. */
export function goToCanvas(): void {
  const area = areaInView();
  const node = activeNode() ?? (area && nearestInDirection(centreOf(area), { x: 0, y: 0 }, projectNodes()));
  (document.activeElement as HTMLElement | null)?.blur();
  if (!node) return;
  focusFrame(node.id);
  keepInView(node);
}

export function goTowards(direction: XYPosition): void {
  // A group counts as being at its header, or it would hide behind the member at its centre.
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
  // A group that is already moving picks up nothing that it passes over.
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
/** How long to watch after a key, since most keys wait for the server. */
const WATCH_MS = 3000;

const isFocusLost = () =>
  document.activeElement === document.body &&
  !useFocus.getState().toFocus &&
  !document.querySelector(".loading, .dialog");

/** Focuses a node's frame, so that no stray key reaches a program. The view stays where it is. */
function focusNodeInView(): void {
  const area = areaInView();
  if (!area) return;
  const inView = projectNodes().filter((node) => node.kind !== "group" && overlaps(node, area));
  const node = activeNode() ?? nearestInDirection(centreOf(area), { x: 0, y: 0 }, inView);
  if (!node) return;
  activate(node.id);
  focusFrame(node.id);
}

/** When a key removes the focused element, as by closing a node, this focuses its row, or else the view. */
export function recoverLostFocus(): void {
  const options = { capture: true, passive: true };
  let timer: ReturnType<typeof setInterval> | undefined;
  const stop = () => clearInterval(timer);

  function watch({ target }: KeyboardEvent) {
    stop();
    // Someone whose terminal or note is closed from elsewhere is still typing for it.
    if (!(target instanceof Element) || target === document.body || target.matches("textarea")) return;
    const row = target.closest(".session-row");
    const card = target.closest<HTMLElement>("[data-entry]")?.dataset.entry;
    const end = performance.now() + WATCH_MS;
    let wasFocusLost = false;
    timer = setInterval(() => {
      // Checked twice, since a menu or a dialog restores the focus a moment after it closes.
      if (wasFocusLost && isFocusLost()) {
        // An answered request leaves the inbox, and its session still has a row under its project.
        const holder = row?.isConnected
          ? row
          : card
            ? document.querySelector(`[data-row="${CSS.escape(card)}"]`)
            : null;
        if (holder) holder.querySelector<HTMLElement>(".open")?.focus({ preventScroll: true });
        else (mainViews.list().find(({ name }) => name === useView.getState())?.recoverFocus ?? focusNodeInView)();
      }
      wasFocusLost = isFocusLost();
      if (performance.now() > end) stop();
    }, CHECK_MS);
  }

  window.addEventListener("keydown", watch, options);
  for (const type of ["pointerdown", "wheel"]) window.addEventListener(type, stop, options);
}

/** Where the pointer moves the view: the background, the minimap and the toolbar. */
const VIEW_CONTROLS = ".react-flow__pane, .react-flow__minimap, .canvas-bar";

/** Returns the keyboard to a terminal after the pointer has only moved the view, or typing would run shortcuts. */
export function keepFocusWhilePanning(): void {
  function onPointerDown({ target }: PointerEvent) {
    const [typingIn, { active }] = [document.activeElement, useFocus.getState()];
    if (!(typingIn instanceof HTMLElement && typingIn.closest(".screen") && target instanceof Element)) return;
    if (!target.closest(VIEW_CONTROLS) || target.closest(".node, .edges")) return;

    function restore() {
      const [focused, now] = [document.activeElement, useFocus.getState()];
      // A click on the background leaves the node, and a button may have opened something.
      if (now.active !== active || now.selected.length > 0 || document.body.matches(".loading")) return;
      if (focused === document.body || focused?.closest(".canvas-bar"))
        (typingIn as HTMLElement).focus({ preventScroll: true });
    }
    // It waits for the click, which follows the release.
    trackPointer(
      () => {},
      () => setTimeout(restore),
    );
  }

  window.addEventListener("pointerdown", onPointerDown, true);
}

/** Sends a character that is typed on a button of a terminal's node, as after its menu has closed, to the terminal. */
export function typeThroughNodeButtons(): void {
  function onKeyDown(event: KeyboardEvent) {
    const { target, key, ctrlKey, metaKey } = event;
    if (!(target instanceof HTMLButtonElement) || ctrlKey || metaKey || !/^\S$/u.test(key)) return;
    const input = target.closest("[data-session-id], .pane")?.querySelector<HTMLElement>(".xterm textarea");
    if (!input || target.closest(".find-bar")) return;
    event.stopImmediatePropagation();
    input.focus({ preventScroll: true });
  }

  window.addEventListener("keydown", onKeyDown, true);
}
