/** The canvas: the current project's nodes in React Flow, with a minimap, snap guides and a selection rectangle. */
import {
  Background,
  MiniMap,
  type MiniMapNodeProps,
  type Node,
  ReactFlow,
  ReactFlowProvider,
  type Rect,
  useReactFlow,
  useViewport,
  useViewportStore,
} from "@xyflow/react";
import { type MouseEvent, useEffect, useState } from "react";
import { type CanvasNode, idsOf, SlotItems, selectNodes, useFocus } from "#core";
import { useCurrentProject } from "../projects/projects";
import { useSessionStore } from "../sessions/sessions";
import { useCamera } from "./camera";
import { useScale } from "./detailLevel";
import { GroupNode } from "./GroupNode";
import { boxAround, encloses, MAX_ZOOM, MIN_ZOOM, overlaps, type Size, SNAP_GRID } from "./geometry";
import { trackPointer, useDragging } from "./gestures";
import { PanelNode } from "./PanelNode";
import { canvasLayers, emptyCanvasItems } from "./registries";
import { SessionNode } from "./SessionNode";
import { deselectMissingNodes, projectNodes, useCanvas, useNodeStore } from "./store";
import { CanvasBar, useHasMinimap } from "./toolbars";

const NODE_TYPES = { session: SessionNode, region: GroupNode, panel: PanelNode };
const MINIMAP_SIZE = { width: 168, height: 112 };

/** Turns off React Flow's keys. It listens on the whole document, where they belong to the terminals. */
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
    <main className="main-view column">
      <ReactFlowProvider>
        <CanvasBar />
        <div className="canvas">
          <Flow />
          {isEmpty && <SlotItems key={project} slot={emptyCanvasItems} />}
        </div>
      </ReactFlowProvider>
    </main>
  );
}

function Flow() {
  const scale = useScale();
  const width = useViewportStore((view) => view.width) / scale;
  const height = useViewportStore((view) => view.height) / scale;
  const nodes = useCanvasNodes(useCamera(), { width, height });
  const hasMinimap = useHasMinimap();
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
      // The attribution would cover a maximised node's buttons.
      proOptions={{ hideAttribution: !canPan }}
    >
      {canPan && (
        <>
          <Background gap={SNAP_GRID} size={1.5} />
          <SlotItems slot={canvasLayers} />
          <Guides />
          <Marquee />
          {hasMinimap && nodes.length > 0 && (
            <MiniMap pannable zoomable nodeComponent={MinimapNode} style={MINIMAP_SIZE} />
          )}
        </>
      )}
    </ReactFlow>
  );
}

function MinimapNode({ id, x, y, width, height }: MiniMapNodeProps) {
  const state = useSessionStore(({ sessions }) => sessions[id]?.status.state);
  const kind = useNodeStore(({ nodesById }) => nodesById[id]?.kind);
  return (
    <rect className={`map-node tone-${state}`} data-kind={kind} x={x} y={y} width={width} height={height} rx={24} />
  );
}

const TYPES: Record<string, string> = { session: "session", group: "region" };
/** A drag inside a group pans the canvas. Only its header and edges take the pointer. */
const CLICK_THROUGH = { pointerEvents: "none" } as const;

/** Returns a z-index. Groups are behind all else, and a wide one is behind those inside it. */
function depthOf({ id, kind, width }: CanvasNode, active: string | null): number {
  return kind === "group" ? -Math.round(width) : Number(id === active);
}

/**
 * Builds React Flow's nodes. They hold only position and size, and an unchanged one stays the same object, so a change
 * of status renders one node and not the canvas.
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

/** Returns the nodes of `project`. A maximised one is shown alone, at the given size. */
function useCanvasNodes(project: string | null, { width, height }: Size): Node[] {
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

function Guides() {
  const { x, y } = useCanvas(({ guides }) => guides);
  return x === undefined && y === undefined ? null : <Lines x={x} y={y} />;
}

function Lines({ x, y }: { x?: number; y?: number }) {
  const view = useViewport();
  return (
    <>
      {x !== undefined && <div className="guide" style={{ left: x * view.zoom + view.x, width: 1 }} />}
      {y !== undefined && <div className="guide" style={{ top: y * view.zoom + view.y, height: 1 }} />}
    </>
  );
}

/** Shift+drag on the background selects the nodes that it touches, and the groups that it encloses. */
function Marquee() {
  const { screenToFlowPosition, flowToScreenPosition, getZoom } = useReactFlow();
  const [box, setBox] = useState<Rect | null>(null);

  useEffect(() => {
    const pointOf = ({ clientX: x, clientY: y }: PointerEvent) => ({
      ...screenToFlowPosition({ x, y }),
      width: 0,
      height: 0,
    });
    function start(down: PointerEvent) {
      if (!down.shiftKey || down.button !== 0 || !(down.target as Element).matches(".react-flow__pane")) return;
      // No mouse events follow, so the canvas does not pan.
      down.preventDefault();
      (document.activeElement as HTMLElement | null)?.blur();
      const [corner, before] = [pointOf(down), useFocus.getState().selected];
      function stretch(move: PointerEvent) {
        const drawn = boxAround([corner, pointOf(move)]);
        const caught = projectNodes().filter((node) => (node.kind === "group" ? encloses : overlaps)(drawn, node));
        selectNodes([...new Set([...before, ...idsOf(caught)])]);
        setBox(drawn);
      }
      trackPointer(stretch, () => setBox(null));
    }
    window.addEventListener("pointerdown", start, true);
    return () => window.removeEventListener("pointerdown", start, true);
  }, [screenToFlowPosition]);

  if (!box) return null;
  const { x, y } = flowToScreenPosition(box);
  return (
    <div
      className="marquee"
      style={{ left: x, top: y, width: box.width * getZoom(), height: box.height * getZoom() }}
    />
  );
}
