/** Pans and zooms the canvas, saves each project's viewport, and brings requested nodes into view. */
import { type Rect, useReactFlow, useReactFlowStoreApi, useViewportStore, type Viewport } from "@xyflow/react";
import { useEffect, useLayoutEffect, useMemo, useState } from "react";
import {
  activate,
  CANVAS,
  type CanvasNode,
  readStored,
  readTabStored,
  showView,
  useFocus,
  writeStored,
  writeTabStored,
} from "#core";
import { useSocketTo } from "../machines";
import { showProject, useCurrentProject } from "../projects/projects";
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
  type Size,
  stepZoom,
  viewportFitting,
  viewportShowing,
} from "./geometry";
import { activeNode, projectNodes, useCanvas, useNode } from "./store";

/** Viewports and the pane are divided by the font's scale, so that a zoom of 1 is 100%. */
interface Camera {
  viewport(): Viewport;
  pane(): Size;
  show(viewport: Viewport): void;
}

let camera: Camera | null = null;

/** Makes a mounted canvas's camera the current one. A phone has none. */
function attachCamera(mounted: Camera): () => void {
  camera = mounted;
  return () => {
    camera = null;
  };
}

export const hasCanvas = () => camera !== null;
export const canPan = () => hasCanvas() && useCanvas.getState().maximised === null;
export const areaInView = () => camera && areaOf(camera.viewport(), camera.pane());

/** The project and the area that the canvas last showed. */
let lastShown: { project: string; area: Rect } | null = null;

/** Leaves another view for the canvas as it was. The active session stays active only if it is in view there. */
export function returnToCanvas(): void {
  if (lastShown) {
    showProject(lastShown.project);
    const [node, { maximised }] = [activeNode(), useCanvas.getState()];
    activate(maximised ?? (node && overlaps(node, lastShown.area) ? node.id : null));
  }
  showView(CANVAS);
}

export function fitAll(): void {
  camera?.show(viewportFitting(projectNodes(), camera.pane()));
}

/** Zooms about the centre of the pane. */
export function zoomCanvas(to: "in" | "out" | number): void {
  if (!camera) return;
  const [{ x, y, zoom: present }, { width, height }] = [camera.viewport(), camera.pane()];
  const next = typeof to === "number" ? to : stepZoom(present, to);
  const about = (middle: number, offset: number) => middle - ((middle - offset) * next) / present;
  camera.show({ x: about(width / 2, x), y: about(height / 2, y), zoom: next });
}

/** Pans if need be, and never zooms. */
export function keepInView(box: Rect): void {
  const area = areaInView();
  if (camera && area && canPan() && !encloses(area, box))
    camera.show(centredOn(box, camera.viewport().zoom, camera.pane()));
}

const SETTLE_MS = 150;

/** This tab's viewport in each project, which is also stored for a reload. A new tab starts from the browser's last. */
const viewports = new Map<string, Viewport>();

function isViewport(value: unknown): value is Viewport {
  const { x, y, zoom } = Object(value);
  return Number.isFinite(x) && Number.isFinite(y) && zoom > MIN_ZOOM * 0.99 && zoom < MAX_ZOOM * 1.01;
}

/** Points the view at the current project, and at any requested node. Returns the project once it has. */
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
    const saveViewport = () => {
      viewports.set(project, camera.viewport());
      lastShown = { project, area: areaOf(camera.viewport(), camera.pane()) };
    };
    saveViewport();
    return viewportStore.subscribe(saveViewport);
  }, [camera, viewportStore, project, isMaximised]);

  useEffect(() => {
    if (!camera || isMaximised) return;
    const report = () => {
      for (const write of [writeStored, writeTabStored]) write(`viewport.${project}`, camera.viewport());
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
  const wanted = useNode(toReveal?.id ?? "");
  useLayoutEffect(() => {
    if (!camera || !wanted) return;
    // The requested node replaces the maximised one, unless it is a group, which can't be maximised.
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

/** Returns the saved viewport, unless it would show no node or miss the active one. */
function initialViewport(project: string, camera: Camera): Viewport {
  const key = `viewport.${project}`;
  const saved = viewports.get(project) ?? readTabStored(key, isViewport) ?? readStored(key, isViewport);
  const [nodes, active, pane] = [projectNodes(), activeNode(), camera.pane()];
  if (saved && active && !overlaps(active, areaOf(saved, pane))) return centredOn(active, saved.zoom, pane);
  return saved && nodes.some((node) => overlaps(node, areaOf(saved, pane))) ? saved : viewportFitting(nodes, pane);
}

/** Makes sure that a node that replaces a maximised one is fully in view after maximising ends. */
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
