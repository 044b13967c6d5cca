import type { Node } from "@xyflow/react";
import type { Workspace } from "../sessions/workspace";
import { nodeSize } from "./geometry";

/**
 * React Flow's nodes for the workspace. They hold only place and size, and one that has not changed stays the same
 * object, so a change of status redraws one node and not the canvas. A node in the user's hand is left there.
 */
export function reconcileNodes(previous: Node[], { sessions, placements }: Workspace, active: string | null): Node[] {
  const known = new Map(previous.map((node) => [node.id, node]));
  const nodes = Object.values(sessions).flatMap((session): Node[] => {
    const placement = placements[session.id];
    if (!placement) return [];
    const { id, x, y } = placement;
    const old = known.get(id);
    if (old?.dragging || old?.resizing) return [old];
    const size = nodeSize(session);
    const zIndex = id === active ? 1 : 0;
    const isSame =
      old?.position.x === x &&
      old.position.y === y &&
      old.width === size.width &&
      old.height === size.height &&
      old.zIndex === zIndex;
    return [isSame ? old : { id, type: "session", data: {}, position: { x, y }, ...size, measured: size, zIndex }];
  });
  return nodes.length === previous.length && nodes.every((node, index) => node === previous[index]) ? previous : nodes;
}
