/** Moves and resizes nodes with the pointer, snapping unless Alt is held, and routes the wheel. */
import { type Node, type OnNodeDrag, type Rect, useReactFlow, type XYPosition } from "@xyflow/react";
import { type RefObject, useEffect, useMemo } from "react";
import { type CanvasNode, chordOf, chordParts, focusContent, useFocus } from "#core";
import { isMac } from "#core/ui";
import { areaInView } from "./camera";
import { previewBoxes, saveBoxes, stepHistory } from "./edits";
import {
  AXIS_LENGTH,
  type Axis,
  type BoxSide,
  boxAround,
  groupContains,
  nearestValidSize,
  overlaps,
  snap,
} from "./geometry";
import { focusFrame, frameOf, type PendingBoxes, projectNodes, useCanvas } from "./store";

const SNAP_TOLERANCE_PX = 8;
const AXES = ["x", "y"] as const;

interface DragOffset {
  /** From where the gesture began, in canvas pixels. */
  by: XYPosition;
  zoom: number;
  ignoresSnap: boolean;
}

export type Sides = Partial<Record<Axis, BoxSide>>;

/** Returns these nodes, plus the contents of any groups among them. */
export function withMembers(nodes: CanvasNode[]): CanvasNode[] {
  return projectNodes().filter((node) => nodes.some((each) => each.id === node.id || groupContains(each, node)));
}

export function shifted(nodes: CanvasNode[], by: XYPosition): PendingBoxes {
  return Object.fromEntries(nodes.map(({ id, x, y }) => [id, { x: Math.round(x + by.x), y: Math.round(y + by.y) }]));
}

function neighboursOf(nodes: CanvasNode[]): Rect[] {
  const area = areaInView();
  return projectNodes().filter((node) => area && overlaps(node, area) && !nodes.some(({ id }) => id === node.id));
}

/** Starts moving a node, or the whole selection if it is selected. */
function startMove(id: string): (drag: DragOffset) => PendingBoxes {
  const { selected } = useFocus.getState();
  const taken = projectNodes().filter((node) => (selected.includes(id) ? selected.includes(node.id) : node.id === id));
  const [carried, start] = [withMembers(taken), boxAround(taken)];
  return ({ by, zoom, ignoresSnap }) => {
    const box = { ...start, x: start.x + by.x, y: start.y + by.y };
    const neighbours = neighboursOf(carried);
    const [x, y] = AXES.map((axis) =>
      ignoresSnap ? undefined : snap(box, axis, [0, 1], neighbours, SNAP_TOLERANCE_PX / zoom),
    );
    useCanvas.setState({ guides: { x: x?.guide, y: y?.guide } });
    return shifted(carried, { x: by.x + (x?.shift ?? 0), y: by.y + (y?.shift ?? 0) });
  };
}

export function resized(node: CanvasNode, sides: Sides, { by, zoom, ignoresSnap }: DragOffset): PendingBoxes {
  const size = { width: node.width, height: node.height };
  const guides: Partial<XYPosition> = {};
  for (const axis of AXES) {
    const side = sides[axis];
    if (side === undefined) continue;
    const pulled = { ...node, [axis]: node[axis] + by[axis] };
    const { shift, guide } = snap(pulled, axis, [side], neighboursOf([node]), SNAP_TOLERANCE_PX / zoom);
    // A terminal snaps to its own cells, not to the grid.
    const snaps = !ignoresSnap && (node.kind !== "session" || guide !== undefined);
    if (snaps) guides[axis] = guide;
    size[AXIS_LENGTH[axis]] += Math.round(by[axis] + (snaps ? shift : 0)) * (side ? 1 : -1);
  }
  useCanvas.setState({ guides });
  const box: Partial<Rect> & typeof size = nearestValidSize(node.kind, size);
  for (const axis of AXES)
    if (sides[axis] === 0) box[axis] = node[axis] + node[AXIS_LENGTH[axis]] - box[AXIS_LENGTH[axis]];
  return { [node.id]: box };
}

/** Follows a pointer that has just gone down, until it is let go. */
export function trackPointer(onMove: (event: PointerEvent) => void, onEnd: () => void): void {
  const listeners = new AbortController();
  const { signal } = listeners;
  signal.addEventListener("abort", onEnd);
  window.addEventListener("pointermove", onMove, { signal });
  for (const type of ["pointerup", "pointercancel"]) window.addEventListener(type, () => listeners.abort(), { signal });
}

/** The boxes of the move or resize that is under way. */
let gesture: PendingBoxes | null = null;

export const isInGesture = () => gesture !== null;

export function previewGesture(changes: PendingBoxes): void {
  gesture = changes;
  previewBoxes(changes);
}

/** Saves a move or resize. A terminal gets the keyboard, as after a click. Any other node is left ready for arranging. */
export function endGesture(id: string): void {
  if (!gesture) return;
  saveBoxes(gesture);
  gesture = null;
  const frame = frameOf(id);
  if (frame?.matches("[data-session-id][data-detail=live][data-selected=false]")) {
    focusContent(id);
    undoUntilTyping();
  } else if (!frame?.querySelector(".node-body:focus-within")) focusFrame(id);
}

/** Until another key or a click, Ctrl+Z takes the gesture back. In the terminal it would suspend the program. */
function undoUntilTyping(): void {
  const listeners = new AbortController();
  const options = { capture: true, signal: listeners.signal };
  const is = (event: KeyboardEvent, keys: string) => chordOf(event) === chordParts(keys, isMac).join("+");

  function onKeyDown(event: KeyboardEvent) {
    if (["Control", "Meta", "Shift", "Alt"].includes(event.key)) return;
    const direction = is(event, "mod+z") ? "undo" : is(event, "mod+shift+z") ? "redo" : null;
    if (!direction || event.defaultPrevented) return listeners.abort();
    event.preventDefault();
    event.stopPropagation();
    if (!event.repeat) stepHistory(direction);
  }

  window.addEventListener("keydown", onKeyDown, options);
  window.addEventListener("pointerdown", () => listeners.abort(), options);
}

/** Returns React Flow's drag props. It follows the pointer and pans at the edge; we decide what moves where. */
export function useDragging() {
  const { getZoom } = useReactFlow();
  return useMemo(() => {
    let drag: { from: Node["position"]; move: ReturnType<typeof startMove> } | undefined;

    const onNodeDragStart: OnNodeDrag = (_, { id, position }) => {
      drag = { from: position, move: startMove(id) };
      // React Flow reports no end if the node is closed meanwhile, or a second finger comes down.
      trackPointer(
        () => {},
        () => {
          drag = undefined;
          endGesture(id);
        },
      );
    };
    const onNodeDrag: OnNodeDrag = ({ altKey }, { position }) => {
      if (!drag) return;
      const by = { x: position.x - drag.from.x, y: position.y - drag.from.y };
      previewGesture(drag.move({ by, zoom: getZoom(), ignoresSnap: altKey }));
    };
    return { onNodeDragStart, onNodeDrag };
  }, [getZoom]);
}

/** Lets the wheel scroll a node's body while that has the focus, and otherwise pan the canvas. */
export function useWheel(ref: RefObject<HTMLElement | null>): void {
  useEffect(() => {
    const body = ref.current;
    if (!body) return;
    const onWheel = (event: WheelEvent) => {
      const isInUse = body.contains(document.activeElement) || useCanvas.getState().maximised !== null;
      // Ctrl means zoom, and is also how a trackpad reports a pinch.
      if (isInUse && !event.ctrlKey) return;
      event.preventDefault();
      event.stopPropagation();
      body.parentElement?.dispatchEvent(new WheelEvent(event.type, event));
    };
    body.addEventListener("wheel", onWheel, { capture: true, passive: false });
    return () => body.removeEventListener("wheel", onWheel, { capture: true });
  }, [ref]);
}
