import "@xyflow/react/base.css";
import {
  Background,
  MiniMap,
  type Node,
  type OnNodeDrag,
  ReactFlow,
  ReactFlowProvider,
  type Viewport,
} from "@xyflow/react";
import { useState } from "react";
import { EmptyState } from "../launch/EmptyState";
import { moveNode } from "../sessions/actions";
import { useHasSessions } from "../sessions/store";
import { recall, remember } from "../ui/storage";
import { MARGIN, MAX_ZOOM, MIN_ZOOM } from "./geometry";
import { MapNode } from "./MapNode";
import { SessionNode } from "./SessionNode";
import { useCanvasNodes } from "./useCanvasNodes";
import { useReveal } from "./useReveal";
import { FIT_ALL, ZoomControls } from "./ZoomControls";

const NODE_TYPES = { session: SessionNode };
const MINIMAP_SIZE = { width: 168, height: 112 };
/** The server puts the first node at the origin. */
const FIRST_VIEW = { x: MARGIN, y: MARGIN, zoom: 1 };

/** React Flow listens for these on the whole document, where they belong to the terminals. */
const NO_KEYS = {
  deleteKeyCode: null,
  selectionKeyCode: null,
  multiSelectionKeyCode: null,
  panActivationKeyCode: null,
  zoomActivationKeyCode: null,
  disableKeyboardA11y: true,
};

const saveMove: OnNodeDrag<Node> = (_, { id, position }) =>
  moveNode({ id, x: Math.round(position.x), y: Math.round(position.y) });

const saveViewport = (_: unknown, viewport: Viewport) => remember("viewport", viewport);

function isViewport(value: unknown): value is Viewport {
  const { x, y, zoom } = Object(value);
  return Number.isFinite(x) && Number.isFinite(y) && zoom >= MIN_ZOOM && zoom <= MAX_ZOOM;
}

export function Canvas() {
  const hasSessions = useHasSessions();
  return (
    <main className="canvas">
      <ReactFlowProvider>
        <Flow />
      </ReactFlowProvider>
      {!hasSessions && <EmptyState />}
    </main>
  );
}

function Flow() {
  const { nodes, onNodesChange } = useCanvasNodes();
  // The layout is shared, but where one looks is this browser's own.
  const [start] = useState(() => {
    const saved = recall("viewport", isViewport);
    return { defaultViewport: saved ?? FIRST_VIEW, fitView: !saved && nodes.length > 0, fitViewOptions: FIT_ALL };
  });
  useReveal(nodes);
  return (
    <ReactFlow
      {...NO_KEYS}
      {...start}
      nodes={nodes}
      nodeTypes={NODE_TYPES}
      onNodesChange={onNodesChange}
      onNodeDragStop={saveMove}
      onMoveEnd={saveViewport}
      minZoom={MIN_ZOOM}
      maxZoom={MAX_ZOOM}
      panOnScroll
      panOnScrollSpeed={1}
      zoomOnDoubleClick={false}
      elementsSelectable={false}
      nodesFocusable={false}
    >
      <Background gap={24} size={1.5} />
      {nodes.length > 0 && (
        <>
          <ZoomControls />
          <MiniMap pannable zoomable nodeComponent={MapNode} style={MINIMAP_SIZE} />
        </>
      )}
    </ReactFlow>
  );
}
