/** Keeps the viewport on the current project, saves it, and brings requested nodes into view. */
import { useReactFlow, useReactFlowStoreApi, useViewportStore, type Viewport } from "@xyflow/react";
import { useEffect, useLayoutEffect, useMemo, useState } from "react";
import type { CanvasNode } from "../../core/api";
import { readStored, writeStored } from "../../core/storage";
import { useFocus } from "../../core/store";
import { useSocketTo } from "../machines/machines";
import { showProject, useCurrentProject } from "../projects/projects";
import { attachCamera, type Camera } from "./camera";
import { useScale } from "./detailLevel";
import {
  areaOf,
  COMFORTABLE_ZOOM,
  centredOn,
  encloses,
  MARGIN,
  MAX_ZOOM,
  MIN_ZOOM,
  overlaps,
  READABLE_ZOOM,
  viewportFitting,
  viewportShowing,
} from "./geometry";
import { activeNode, projectNodes, useCanvas, useNodeStore } from "./store";

const SETTLE_MS = 150;

/** The layout is shared, but where one looks in each project is this tab's own. A new tab takes the browser's last. */
const viewports = new Map<string, Viewport>();

function isViewport(value: unknown): value is Viewport {
  const { x, y, zoom } = Object(value);
  return Number.isFinite(x) && Number.isFinite(y) && zoom > MIN_ZOOM * 0.99 && zoom < MAX_ZOOM * 1.01;
}

/** Points the view at the present project, and at whichever node is asked for. Returns the project once it has. */
export function useCamera(): string | null {
  const camera = useFlowCamera();
  const { viewportStore } = useReactFlowStoreApi();
  const project = useCurrentProject().id;
  const isMaximised = useCanvas(({ maximised }) => maximised !== null);
  const socket = useSocketTo(useCurrentProject().machine);
  const [arrivedAt, setArrivedAt] = useState<string | null>(null);

  useLayoutEffect(() => (camera ? attachCamera(camera) : undefined), [camera]);

  useLayoutEffect(() => {
    if (!camera) return;
    setArrivedAt(project);
    if (isMaximised) return camera.show({ x: 0, y: 0, zoom: 1 });
    camera.show(initialViewport(project, camera));
    const saveViewport = () => void viewports.set(project, camera.viewport());
    saveViewport();
    return viewportStore.subscribe(saveViewport);
  }, [camera, viewportStore, project, isMaximised]);

  useEffect(() => {
    if (!camera || isMaximised) return;
    const report = () => {
      writeStored(`viewport.${project}`, camera.viewport());
      socket?.send({ type: "look", project, ...roomForNewNodes(camera) });
    };
    report();
    let timer: ReturnType<typeof setTimeout> | undefined;
    const unsubscribe = viewportStore.subscribe(() => {
      clearTimeout(timer);
      timer = setTimeout(report, SETTLE_MS);
    });
    return () => {
      clearTimeout(timer);
      unsubscribe();
    };
  }, [camera, viewportStore, project, isMaximised, socket]);

  const toReveal = useFocus((focus) => focus.toReveal);
  const wanted = useNodeStore(({ nodesById }) => nodesById[toReveal?.id ?? ""]);
  useLayoutEffect(() => {
    if (!camera || !wanted) return;
    // One maximised node gives way to the next. A group has nothing to fill the room with.
    const isGroup = wanted.kind === "group";
    if (isMaximised) useCanvas.setState({ maximised: isGroup ? null : wanted.id });
    if (wanted.project !== project) return showProject(wanted.project);
    if (isMaximised && isGroup) return;
    const leastZoom = useFocus.getState().toReveal?.toRead ? COMFORTABLE_ZOOM : READABLE_ZOOM;
    if (isGroup) camera.show(viewportFitting([wanted], camera.pane()));
    else if (isMaximised) showOnReturn(wanted, camera);
    else camera.show(viewportShowing(wanted, camera.viewport(), camera.pane(), leastZoom));
    useFocus.setState({ toReveal: null });
  }, [camera, wanted, project, isMaximised]);

  return arrivedAt;
}

/** Null until React Flow has measured its pane. */
function useFlowCamera(): Camera | null {
  const { setViewport, viewportInitialized } = useReactFlow();
  const { viewportStore } = useReactFlowStoreApi();
  const isReady = useViewportStore(({ width }) => width > 0) && viewportInitialized;
  const scale = useScale();
  return useMemo(() => {
    const camera: Camera = {
      viewport() {
        const [x, y, zoom] = viewportStore.getState().transform;
        return { x: x / scale, y: y / scale, zoom: zoom / scale };
      },
      pane() {
        const { width, height } = viewportStore.getState();
        return { width: width / scale, height: height / scale };
      },
      // Whole pixels keep text sharp.
      show: ({ x, y, zoom }) =>
        void setViewport({ x: Math.round(x * scale), y: Math.round(y * scale), zoom: zoom * scale }),
    };
    return isReady ? camera : null;
  }, [isReady, scale, setViewport, viewportStore]);
}

/** As it was left, unless that would lose sight of everything, or of the node that the tab is on. */
function initialViewport(project: string, camera: Camera): Viewport {
  const saved = viewports.get(project) ?? readStored(`viewport.${project}`, isViewport);
  const [nodes, active, pane] = [projectNodes(), activeNode(), camera.pane()];
  if (saved && active && !overlaps(active, areaOf(saved, pane))) return centredOn(active, saved.zoom, pane);
  return saved && nodes.some((node) => overlaps(node, areaOf(saved, pane))) ? saved : viewportFitting(nodes, pane);
}

/** A node that takes over from a maximised one is wholly in view on the way back. */
function showOnReturn(node: CanvasNode, camera: Camera): void {
  const [view, pane] = [initialViewport(node.project, camera), camera.pane()];
  if (!encloses(areaOf(view, pane), node)) viewports.set(node.project, centredOn(node, view.zoom, pane));
}

function roomForNewNodes(camera: Camera) {
  const { x, y, zoom } = camera.viewport();
  const { width, height } = camera.pane();
  const length = (onScreen: number) => Math.max(40, Math.round((onScreen - 2 * MARGIN) / zoom));
  const start = (offset: number) => Math.round((MARGIN - offset) / zoom);
  return { x: start(x), y: start(y), width: length(width), height: length(height) };
}
