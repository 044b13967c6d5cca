import { Panel, useReactFlow, useViewportStore } from "@xyflow/react";
import { Maximize, Minus, Plus } from "lucide-react";
import { IconButton } from "../ui/IconButton";
import { MARGIN, stepZoom } from "./geometry";

const EDGE = `${MARGIN}px` as const;
/** The bottom leaves room for these controls. */
export const FIT_ALL = { maxZoom: 1, padding: { x: EDGE, top: EDGE, bottom: "60px" } } as const;

export function ZoomControls() {
  const { zoomTo, fitView } = useReactFlow();
  const zoom = useViewportStore(({ transform }) => transform[2]);
  return (
    <Panel position="bottom-left" className="zoom-controls popup">
      <IconButton icon={Minus} label="Zoom out" onClick={() => zoomTo(stepZoom(zoom, "out"))} />
      <button type="button" className="icon-button level" title="Zoom to 100%" onClick={() => zoomTo(1)}>
        {Math.round(zoom * 100)}%
      </button>
      <IconButton icon={Plus} label="Zoom in" onClick={() => zoomTo(stepZoom(zoom, "in"))} />
      <IconButton icon={Maximize} label="Fit all" onClick={() => fitView(FIT_ALL)} />
    </Panel>
  );
}
