/** The canvas: the current project's nodes in React Flow, with a minimap. */

import {
  Background,
  MiniMap,
  type MiniMapNodeProps,
  ReactFlow,
  ReactFlowProvider,
  useViewportStore,
} from "@xyflow/react";
import { type MouseEvent, useEffect } from "react";
import { SlotItems } from "../../core/registries";
import { useFocus } from "../../core/store";
import { useCurrentProject } from "../projects/projects";
import { useSessionStore } from "../sessions/sessions";
import { useScale } from "./detailLevel";
import { useCanvasNodes } from "./flowNodes";
import { GroupNode } from "./GroupNode";
import { MAX_ZOOM, MIN_ZOOM } from "./geometry";
import { useDragging } from "./gestures";
import { Guides, Marquee } from "./overlays";
import { PanelNode } from "./PanelNode";
import { canvasLayers, emptyCanvasItems } from "./registries";
import { SessionNode } from "./SessionNode";
import { deselectMissingNodes } from "./selection";
import { SNAP_GRID } from "./snap";
import { useCanvas, useNodeStore } from "./store";
import { CanvasToolbar, SelectionBar } from "./toolbars";
import { useCamera } from "./useCamera";

const NODE_TYPES = { session: SessionNode, region: GroupNode, panel: PanelNode };
const MINIMAP_SIZE = { width: 168, height: 112 };

/** React Flow listens for these on the whole document, where they belong to the terminals. */
const NO_KEYS = {
  deleteKeyCode: null,
  selectionKeyCode: null,
  multiSelectionKeyCode: null,
  panActivationKeyCode: null,
  zoomActivationKeyCode: null,
  disableKeyboardA11y: true,
};

function clearFocus({ shiftKey }: MouseEvent) {
  if (!shiftKey) useFocus.setState({ active: null, toFocus: null, selected: [] });
}

export function Canvas() {
  const project = useCurrentProject().id;
  const isEmpty = useNodeStore(({ nodesById }) => !Object.values(nodesById).some((node) => node.project === project));

  // biome-ignore lint/correctness/useExhaustiveDependencies: another project has other nodes
  useEffect(() => {
    deselectMissingNodes();
    return useNodeStore.subscribe(deselectMissingNodes);
  }, [project]);

  return (
    <main className="canvas">
      <ReactFlowProvider>
        <Flow />
      </ReactFlowProvider>
      {isEmpty && <SlotItems key={project} slot={emptyCanvasItems} />}
    </main>
  );
}

function Flow() {
  const scale = useScale();
  const width = useViewportStore((view) => view.width) / scale;
  const height = useViewportStore((view) => view.height) / scale;
  const nodes = useCanvasNodes(useCamera(), { width, height });
  const canPan = useCanvas(({ maximised }) => maximised === null);
  return (
    <ReactFlow
      {...NO_KEYS}
      {...useDragging()}
      nodes={nodes}
      nodeTypes={NODE_TYPES}
      onPaneClick={clearFocus}
      minZoom={MIN_ZOOM * scale}
      maxZoom={MAX_ZOOM * scale}
      panOnScroll={canPan}
      panOnDrag={canPan}
      zoomOnPinch={canPan}
      panOnScrollSpeed={1}
      zoomOnScroll={false}
      zoomOnDoubleClick={false}
      elementsSelectable={false}
      nodesFocusable={false}
      // It would lie on a maximised node's buttons.
      proOptions={{ hideAttribution: !canPan }}
    >
      {canPan && (
        <>
          <Background gap={SNAP_GRID} size={1.5} />
          <SlotItems slot={canvasLayers} />
          <Guides />
          <Marquee />
          <CanvasToolbar />
          <SelectionBar />
          {nodes.length > 0 && <MiniMap pannable zoomable nodeComponent={MinimapNode} style={MINIMAP_SIZE} />}
        </>
      )}
    </ReactFlow>
  );
}

/** A node in the minimap, in the colour of its status. */
export function MinimapNode({ id, x, y, width, height }: MiniMapNodeProps) {
  const state = useSessionStore(({ sessions }) => sessions[id]?.status.state);
  const kind = useNodeStore(({ nodesById }) => nodesById[id]?.kind);
  return (
    <rect className={`map-node tone-${state}`} data-kind={kind} x={x} y={y} width={width} height={height} rx={24} />
  );
}
