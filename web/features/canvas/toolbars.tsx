/** The bar above the canvas, with its tools and those for a selection. */
import { useViewportStore } from "@xyflow/react";
import { ArchiveRestore, LayoutGrid, MapIcon, Minus, Plus, Redo2, Scan, Undo2, X } from "lucide-react";
import { memo } from "react";
import { create } from "zustand";
import { isText, readStored, SlotItems, selectNodes, useFocus, writeStored } from "#core";
import { Button, IconButton, keepFocus, ViewBar } from "#core/ui";
import { projectLabel, useCurrentProject } from "../projects/projects";
import { fitAll, zoomCanvas } from "./camera";
import { closeNodes, showClosedNodes } from "./closing";
import { moveToProject } from "./commands";
import { useScale } from "./detailLevel";
import { addGroup, stepHistory, tidy } from "./edits";
import { selectionActions, toolbarButtons } from "./registries";
import { useCanvas } from "./store";

/** It lies over the nodes, so it shows only on request. */
export const useHasMinimap = create(() => readStored("minimap", isText) === "shown");

function toggleMinimap(): void {
  useHasMinimap.setState((isShown) => !isShown);
  writeStored("minimap", useHasMinimap.getState() ? "shown" : "hidden");
}

export function CanvasBar() {
  const project = useCurrentProject();
  const hasSelection = useFocus(({ selected }) => selected.length > 0);
  const isMaximised = useCanvas(({ maximised }) => maximised !== null);
  return (
    <ViewBar>
      {hasSelection && !isMaximised ? (
        <SelectionBar />
      ) : (
        <h1 className="view-title truncate">{projectLabel(project)}</h1>
      )}
      {!isMaximised && <CanvasToolbar />}
    </ViewBar>
  );
}

const CanvasToolbar = memo(function CanvasToolbar() {
  return (
    <div className="canvas-bar view-tools row">
      <IconButton icon={Minus} label="Zoom out" onClick={() => zoomCanvas("out")} />
      <ZoomLevel />
      <IconButton icon={Plus} label="Zoom in" onClick={() => zoomCanvas("in")} />
      <IconButton icon={Scan} label="Fit all" onClick={fitAll} />
      <IconButton icon={MapIcon} label="Minimap" aria-pressed={useHasMinimap()} onClick={toggleMinimap} />
      <hr />
      <SlotItems slot={toolbarButtons} />
      <IconButton icon={LayoutGrid} label="Tidy all" onClick={() => tidy([])} />
      <hr />
      <IconButton icon={Undo2} label="Undo" onClick={() => stepHistory("undo")} />
      <IconButton icon={Redo2} label="Redo" onClick={() => stepHistory("redo")} />
      <IconButton icon={ArchiveRestore} label="Recently closed" onClick={showClosedNodes} />
    </div>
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

function SelectionBar() {
  const selected = useFocus((focus) => focus.selected);
  const button = (label: string, run: (ids: string[]) => void) => (
    <Button key={label} onMouseDown={keepFocus} onClick={() => run(selected)}>
      {label}
    </Button>
  );
  return (
    <fieldset className="canvas-bar selection row" aria-label="Selection">
      <output>{selected.length} selected</output>
      <hr />
      {selectionActions.list().map(({ label, isOffered, run }) => isOffered(selected) && button(label, run))}
      {selected.length > 1 && button("Tidy", tidy)}
      {button("Group", addGroup)}
      {button("Move to project", moveToProject)}
      {button("Close", closeNodes)}
      <hr />
      <IconButton icon={X} label="Clear the selection" onClick={() => selectNodes([])} />
    </fieldset>
  );
}
