/** The handle on a session from which a new link is dragged. Keyboard users have the session's menu. */

import { useReactFlow } from "@xyflow/react";
import { memo, type PointerEvent } from "react";
import { showError } from "../../core/ui";
import { trackPointer } from "../canvas/gestures";
import { useNodeStore } from "../canvas/store";
import { addLink, canBeLinked, showLinks, useEdgeDrag } from "./links";

/** In screen pixels. A shorter drag is a click. */
const LEAST_DRAG = 5;

/** Where an edge is dragged from. The keyboard's way is the session's menu. */
export const LinkHandle = memo(function LinkHandle({ id }: { id: string }) {
  const { screenToFlowPosition } = useReactFlow();

  function start(down: PointerEvent) {
    if (down.button !== 0) return;
    down.preventDefault();
    down.currentTarget.setPointerCapture(down.pointerId);
    trackPointer(
      ({ clientX: x, clientY: y }) => {
        if (!useEdgeDrag.getState() && Math.hypot(x - down.clientX, y - down.clientY) < LEAST_DRAG) return;
        const under = document.elementFromPoint(x, y)?.closest<HTMLElement>("[data-node-id]")?.dataset.nodeId;
        const node = useNodeStore.getState().nodesById[under ?? ""];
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
