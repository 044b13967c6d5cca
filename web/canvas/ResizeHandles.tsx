import { NodeResizeControl, type OnResize, type OnResizeEnd, ResizeControlVariant } from "@xyflow/react";
import { memo, useCallback, useState } from "react";
import type { Grid } from "../api/types";
import { resizeSession } from "../sessions/actions";
import { gridFor, LARGEST_GRID, nodeSize, SMALLEST_GRID } from "./geometry";

const smallest = nodeSize(SMALLEST_GRID);
const largest = nodeSize(LARGEST_GRID);
const LIMITS = {
  minWidth: smallest.width,
  minHeight: smallest.height,
  maxWidth: largest.width,
  maxHeight: largest.height,
};

/** Only the frame follows the drag. The program is resized once, at the end, since it redraws at every resize. */
export const ResizeHandles = memo(function ResizeHandles({ id }: { id: string }) {
  const [preview, setPreview] = useState<Grid | null>(null);
  // React Flow abandons a drag if these change.
  const onResize: OnResize = useCallback((_, size) => setPreview(gridFor(size)), []);
  const onResizeEnd: OnResizeEnd = useCallback(
    (_, size) => {
      setPreview(null);
      resizeSession(id, gridFor(size));
    },
    [id],
  );
  const shared = { ...LIMITS, onResize, onResizeEnd };
  return (
    <>
      <NodeResizeControl {...shared} position="right" variant={ResizeControlVariant.Line} />
      <NodeResizeControl {...shared} position="bottom" variant={ResizeControlVariant.Line} />
      <NodeResizeControl {...shared} position="bottom-right" />
      {preview && (
        <output className="grid-preview popup">
          {preview.cols} × {preview.rows}
        </output>
      )}
    </>
  );
});
