/** Draws links as arrows on the canvas, each with a menu. */
import "./edges.css";
import { type Rect, useNodes, ViewportPortal, type XYPosition } from "@xyflow/react";
import { Eye, Pencil, Unlink } from "lucide-react";
import { DropdownMenu } from "radix-ui";
import { memo } from "react";
import type { CanvasNode, Link } from "#core";
import { showError } from "#core/ui";
import { useCardFontSize } from "../canvas/detailLevel";
import { centreOf, clamp } from "../canvas/geometry";
import { useNodeStore } from "../canvas/store";
import { useSessionStore } from "../sessions/sessions";
import { canBeLinked, describeLink, removeLink, toggleWriting, useEdgeDrag, useLinkStore, verbFor } from "./links";

/** In canvas pixels. A button keeps its size on screen, until it would outgrow the gap between two nodes. */
const BUTTON_SIZE = { least: 20, most: 56 };

/** Edges are behind the nodes. Each button is just before its arrow, where it covers no terminal. */
export function Edges() {
  const { links } = useLinkStore();
  const { nodesById } = useNodeStore();
  const size = clamp(useCardFontSize() * 1.25, BUTTON_SIZE.least, BUTTON_SIZE.most);
  // React Flow's nodes are used, since they follow a drag.
  const boxes = new Map(
    useNodes().map(({ id, position, width = 0, height = 0 }) => [id, { ...position, width, height }]),
  );
  const edges = links.flatMap((link) => {
    const [source, target] = [nodesById[link.source], nodesById[link.target]];
    const [from, to] = [boxes.get(link.source), boxes.get(link.target)];
    const route = from && to && routeBetween(from, to, 0.6 * size);
    return route && source && target && canBeLinked(target) ? [{ link, source, target, route }] : [];
  });
  return (
    <ViewportPortal>
      <div className="edges" style={{ fontSize: size }}>
        <svg aria-hidden>
          {edges.map(({ link, route }) => (
            <Arrow key={link.id} route={route} size={size} isDashed={!link.may_write} />
          ))}
        </svg>
        {edges.map(({ link, source, target, route }) => (
          <EdgeButton key={link.id} {...{ link, source, target }} {...buttonPosition(route, size)} />
        ))}
        <DraggedEdge boxes={boxes} size={size} />
      </div>
    </ViewportPortal>
  );
}

function buttonPosition({ from, to, heading }: EdgeRoute, size: number) {
  return movedAlong(to, heading, -Math.min(1.5 * size, 0.6 * Math.hypot(to.x - from.x, to.y - from.y)));
}

function Arrow({ route, size, isDashed }: { route: EdgeRoute; size: number; isDashed: boolean }) {
  const { from, to, heading } = route;
  const neck = movedAlong(to, heading, -0.45 * size);
  const [left, right] = [-0.25, 0.25].map((side) => movedAlong(neck, { x: -heading.y, y: heading.x }, side * size));
  return (
    <>
      <line x1={from.x} y1={from.y} x2={neck.x} y2={neck.y} strokeDasharray={isDashed ? 0.25 * size : undefined} />
      <polygon points={[left, to, right].map((point) => `${point?.x},${point?.y}`).join(" ")} />
    </>
  );
}

function DraggedEdge({ boxes, size }: { boxes: Map<string, Rect>; size: number }) {
  const drawing = useEdgeDrag();
  const [source, target] = [boxes.get(drawing?.source ?? ""), boxes.get(drawing?.target ?? "")];
  if (!drawing || !source) return null;
  const route = routeBetween(source, { ...drawing.pointer, width: 0, height: 0 }, 0);
  return (
    <svg className="dragged" aria-hidden>
      {target && <rect {...target} rx={8} />}
      {route && <Arrow route={route} size={size} isDashed />}
    </svg>
  );
}

interface EdgeButtonProps {
  link: Link;
  source: CanvasNode;
  target: CanvasNode;
  x: number;
  y: number;
}

const EdgeButton = memo(function EdgeButton({ link, source, target, x, y }: EdgeButtonProps) {
  const label = useSessionStore(() => describeLink(link, source, target));
  const Icon = link.may_write ? Pencil : Eye;
  return (
    <DropdownMenu.Root modal={false}>
      <DropdownMenu.Trigger className="edge-button nopan" style={{ left: x, top: y }} aria-label={label} title={label}>
        <Icon size="0.6em" />
      </DropdownMenu.Trigger>
      <DropdownMenu.Portal>
        <DropdownMenu.Content className="menu popup link-menu" sideOffset={4} collisionPadding={8}>
          <DropdownMenu.Label className="hint">{label}</DropdownMenu.Label>
          <DropdownMenu.Item onSelect={() => toggleWriting(link).catch(showError)}>
            {link.may_write ? <Eye size={14} /> : <Pencil size={14} />}
            {link.may_write ? "Let it only read" : `Let it ${verbFor(target)} too`}
          </DropdownMenu.Item>
          <DropdownMenu.Item onSelect={() => removeLink(link).catch(showError)}>
            <Unlink size={14} /> Remove link
          </DropdownMenu.Item>
        </DropdownMenu.Content>
      </DropdownMenu.Portal>
    </DropdownMenu.Root>
  );
});

interface EdgeRoute {
  from: XYPosition;
  to: XYPosition;
  /** The unit vector from `from` towards `to`. */
  heading: XYPosition;
}

function movedAlong({ x, y }: XYPosition, heading: XYPosition, length: number): XYPosition {
  return { x: x + heading.x * length, y: y + heading.y * length };
}

/**
 * Returns a line from border to border, or null if the boxes overlap there. It is shifted right by `aside`, so that two
 * opposite links stay apart.
 */
export function routeBetween(source: Rect, target: Rect, aside: number): EdgeRoute | null {
  const [start, end] = [centreOf(source), centreOf(target)];
  const distance = Math.hypot(end.x - start.x, end.y - start.y);
  const heading = { x: (end.x - start.x) / distance, y: (end.y - start.y) / distance };
  const origin = movedAlong(start, { x: -heading.y, y: heading.x }, aside);
  const [leaves, enters] = [crossings(source, origin, heading).out, crossings(target, origin, heading).into];
  return leaves < enters
    ? { from: movedAlong(origin, heading, leaves), to: movedAlong(origin, heading, enters), heading }
    : null;
}

/** Returns how far along a line it enters and leaves a box. */
function crossings(box: Rect, origin: XYPosition, heading: XYPosition) {
  const along = (axis: "x" | "y", size: number) =>
    heading[axis] === 0
      ? [-Infinity, Infinity]
      : [0, size].map((offset) => (box[axis] + offset - origin[axis]) / heading[axis]);
  const spans = [along("x", box.width), along("y", box.height)];
  return {
    into: Math.max(...spans.map((span) => Math.min(...span))),
    out: Math.min(...spans.map((span) => Math.max(...span))),
  };
}
