/** Pans and zooms the canvas from outside React. Values are divided by the font scale, so a zoom of 1 is 100%. */
import type { Rect, Viewport } from "@xyflow/react";
import { areaOf, centredOn, encloses, type Size, stepZoom, viewportFitting } from "./geometry";
import { projectNodes, useCanvas } from "./store";

export interface Camera {
  viewport(): Viewport;
  pane(): Size;
  show(viewport: Viewport): void;
}

let camera: Camera | null = null;

/** The canvas lends its camera for as long as it is in the page. A phone has none. */
export function attachCamera(lent: Camera): () => void {
  camera = lent;
  return () => {
    camera = null;
  };
}

export const hasCanvas = () => camera !== null;
export const canPan = () => hasCanvas() && useCanvas.getState().maximised === null;
export const areaInView = () => camera && areaOf(camera.viewport(), camera.pane());

export function fitAll(): void {
  camera?.show(viewportFitting(projectNodes(), camera.pane()));
}

/** The middle of the pane stays where it is. */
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
