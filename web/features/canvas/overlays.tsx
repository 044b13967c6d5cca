/** What is drawn over the canvas during a drag: snap guides and the selection rectangle. */

import { type Rect, useReactFlow, useViewport } from "@xyflow/react";
import { useEffect, useState } from "react";
import { idsOf } from "../../core/collections";
import { selectNodes, useFocus } from "../../core/store";
import { boxAround, encloses, overlaps } from "./geometry";
import { trackPointer } from "./gestures";
import { projectNodes, useCanvas } from "./store";

/** Lines along the neighbours' edges that a drag has snapped to. */
export function Guides() {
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

/** Shift and a drag on the background add to the selection: the nodes that it touches, and groups that it encloses. */
export function Marquee() {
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
