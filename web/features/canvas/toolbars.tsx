/** The canvas's main toolbar, and the one that appears for a selection. */
import { Panel, useViewportStore } from "@xyflow/react";
import { ArchiveRestore, LayoutGrid, Minus, Plus, Redo2, Scan, Undo2, X } from "lucide-react";
import { memo } from "react";
import { SlotItems, selectNodes, useFocus } from "#core";
import { Button, IconButton, keepFocus } from "#core/ui";
import { fitAll, zoomCanvas } from "./camera";
import { closeNodes, showClosedNodes } from "./closing";
import { moveToProject } from "./commands";
import { useScale } from "./detailLevel";
import { addGroup, stepHistory, tidy } from "./edits";
import { selectionActions, toolbarButtons } from "./registries";

export const CanvasToolbar = memo(function CanvasToolbar() {
  return (
    <Panel position="bottom-left" className="canvas-bar row popup">
      <IconButton icon={Minus} label="Zoom out" onClick={() => zoomCanvas("out")} />
      <ZoomLevel />
      <IconButton icon={Plus} label="Zoom in" onClick={() => zoomCanvas("in")} />
      <IconButton icon={Scan} label="Fit all" onClick={fitAll} />
      <hr />
      <SlotItems slot={toolbarButtons} />
      <IconButton icon={LayoutGrid} label="Tidy all" onClick={() => tidy([])} />
      <hr />
      <IconButton icon={Undo2} label="Undo" onClick={() => stepHistory("undo")} />
      <IconButton icon={Redo2} label="Redo" onClick={() => stepHistory("redo")} />
      <IconButton icon={ArchiveRestore} label="Recently closed" onClick={showClosedNodes} />
    </Panel>
  );
});

function ZoomLevel() {
  const scale = useScale();
  const percent = useViewportStore(({ transform }) => Math.round((transform[2] / scale) * 100));
  return (
    <button type="button" className="icon-button level" title="Zoom to 100%" onClick={() => zoomCanvas(1)}>
      {percent}%
    </button>
  );
}

export function SelectionBar() {
  const selected = useFocus((focus) => focus.selected);
  if (selected.length === 0) return null;
  const button = (label: string, run: (ids: string[]) => void) => (
    <Button key={label} onMouseDown={keepFocus} onClick={() => run(selected)}>
      {label}
    </Button>
  );
  return (
    <Panel position="top-center" className="canvas-bar row popup" role="group" aria-label="Selection">
      <output>{selected.length} selected</output>
      <hr />
      {selectionActions.list().map(({ label, isOffered, run }) => isOffered(selected) && button(label, run))}
      {selected.length > 1 && button("Tidy", tidy)}
      {button("Group", addGroup)}
      {button("Move to project", moveToProject)}
      {button("Close", closeNodes)}
      <hr />
      <IconButton icon={X} label="Clear the selection" onClick={() => selectNodes([])} />
    </Panel>
  );
}
