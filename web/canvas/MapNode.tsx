import type { MiniMapNodeProps } from "@xyflow/react";
import { useWorkspace } from "../sessions/store";

/** A node in the minimap, in the colour of its status. */
export function MapNode({ id, x, y, width, height }: MiniMapNodeProps) {
  const state = useWorkspace(({ sessions }) => sessions[id]?.status.state);
  return <rect className={`map-node tone-${state}`} x={x} y={y} width={width} height={height} rx={24} />;
}
