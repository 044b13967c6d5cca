/** Converts the canvas's nodes into React Flow's. */

import type { Node } from "@xyflow/react";
import { useEffect, useState } from "react";
import type { CanvasNode } from "../../core/api";
import { useFocus } from "../../core/store";
import { useSessionStore } from "../sessions/sessions";
import type { Size } from "./geometry";
import { projectNodes, useCanvas, useNodeStore } from "./store";

const TYPES: Record<string, string> = { session: "session", group: "region" };
/** A drag that starts inside a group moves the canvas. Its header and edges take the pointer back. */
const CLICK_THROUGH = { pointerEvents: "none" } as const;

/** Groups lie behind all else, and a wide one behind those that it holds. */
function depthOf({ id, kind, width }: CanvasNode, active: string | null): number {
  return kind === "group" ? -Math.round(width) : Number(id === active);
}

/**
 * React Flow's nodes. They hold only place and size, and one that has not changed stays the same object, so a change
 * of status redraws one node and not the canvas.
 */
export function reconcileNodes(previous: Node[], nodesById: CanvasNode[], active: string | null): Node[] {
  const known = new Map(previous.map((node) => [node.id, node]));
  const nodes = nodesById.map((placement): Node => {
    const { id, kind, x, y, width, height } = placement;
    const [old, zIndex, size] = [known.get(id), depthOf(placement, active), { width, height }];
    const isSame = old?.position.x === x && old.position.y === y && old.width === width && old.height === height;
    if (isSame && old.zIndex === zIndex) return old;
    const style = kind === "group" ? CLICK_THROUGH : undefined;
    return { id, type: TYPES[kind] ?? "panel", data: {}, position: { x, y }, ...size, measured: size, zIndex, style };
  });
  return nodes.length === previous.length && nodes.every((node, index) => node === previous[index]) ? previous : nodes;
}

/** The nodes of `project`, once the view is on it. A maximised one is alone, and fills `room`. */
export function useCanvasNodes(project: string | null, { width, height }: Size): Node[] {
  const [nodes, setNodes] = useState<Node[]>([]);

  useEffect(() => {
    let shown: Node[] | undefined;
    function update() {
      const all = projectNodes().filter((node) => node.project === project);
      const alone = all.find(({ id }) => id === useCanvas.getState().maximised);
      const nodesById = alone ? [{ ...alone, x: 0, y: 0, width, height }] : all;
      const next = reconcileNodes(shown ?? [], nodesById, useFocus.getState().active);
      if (next !== shown) setNodes(next);
      shown = next;
    }
    const subscriptions = [useNodeStore, useSessionStore, useFocus, useCanvas].map((store) => store.subscribe(update));
    update();
    return () => {
      for (const unsubscribe of subscriptions) unsubscribe();
    };
  }, [project, width, height]);

  return nodes;
}
