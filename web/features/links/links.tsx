/** Holds the links and changes them, with the handle from which a new one is dragged. */
import { useReactFlow, type XYPosition } from "@xyflow/react";
import { memo, type PointerEvent } from "react";
import { create } from "zustand";
import { api, byId, type CanvasNode, type Link } from "#core";
import { showDialog, showError } from "#core/ui";
import { trackPointer } from "../canvas/gestures";
import { nodeTitle } from "../canvas/registries";
import { findNode } from "../canvas/store";

export const useLinkStore = create<{ links: Link[] }>(() => ({ links: [] }));

interface EdgeDrag {
  source: string;
  pointer: XYPosition;
  target: string | undefined;
}

/** The edge that is being dragged. */
export const useEdgeDrag = create<EdgeDrag | null>(() => null);

export const canBeLinked = ({ kind }: CanvasNode) => kind === "session" || kind === "note";

export function addLink(source: string, target: string) {
  return api.POST("/api/links", { body: { source, target } });
}

export function toggleWriting({ id, may_write }: Link) {
  return api.PATCH("/api/links/{id}", { ...byId(id), body: { may_write: !may_write } });
}

export function removeLink({ id }: Link) {
  return api.DELETE("/api/links/{id}", byId(id));
}

export function showLinks(id: string): void {
  showDialog(import("./LinksDialog").then(({ LinksDialog }) => <LinksDialog id={id} />));
}

export const verbFor = ({ kind }: CanvasNode) => (kind === "note" ? "edit" : "prompt");

export function describeLink({ may_write }: Link, source: CanvasNode, target: CanvasNode): string {
  return `${nodeTitle(source)} may read ${may_write ? `and ${verbFor(target)} ` : ""}${nodeTitle(target)}`;
}

/** In screen pixels. A shorter drag is a click. */
const MIN_DRAG = 5;

export const LinkHandle = memo(function LinkHandle({ id }: { id: string }) {
  const { screenToFlowPosition } = useReactFlow();

  function start(down: PointerEvent) {
    if (down.button !== 0) return;
    down.preventDefault();
    down.currentTarget.setPointerCapture(down.pointerId);
    trackPointer(
      ({ clientX: x, clientY: y }) => {
        if (!useEdgeDrag.getState() && Math.hypot(x - down.clientX, y - down.clientY) < MIN_DRAG) return;
        const under = document.elementFromPoint(x, y)?.closest<HTMLElement>("[data-node-id]")?.dataset.nodeId;
        const node = findNode(under ?? "");
        const target = node && node.id !== id && canBeLinked(node) ? node.id : undefined;
        useEdgeDrag.setState({ source: id, pointer: screenToFlowPosition({ x, y }), target }, true);
      },
      () => {
        const drawn = useEdgeDrag.getState();
        useEdgeDrag.setState(null, true);
        if (!drawn) showLinks(id);
        else if (drawn.target) addLink(id, drawn.target).catch(showError);
      },
    );
  }

  return (
    <div
      className="link-handle nodrag"
      data-handle
      title="Drag to a session or a note, to let this session read it"
      onPointerDown={start}
    />
  );
});
