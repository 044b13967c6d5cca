/** The frame around every node, which handles focus, selection, resizing and maximising. */
import { useReactFlowStoreApi } from "@xyflow/react";
import { Maximize2, Minimize2 } from "lucide-react";
import {
  type ComponentProps,
  type FocusEvent,
  memo,
  type PointerEvent,
  type ReactNode,
  useEffect,
  useLayoutEffect,
  useRef,
  useState,
} from "react";
import { activate, focusContent, type Grid, selectNodes, useFocus } from "#core";
import { handOver, IconButton, typeIntoField, useHold } from "#core/ui";
import { keepInView } from "./camera";
import type { DetailLevel } from "./detailLevel";
import { gridFor } from "./geometry";
import { endGesture, isInGesture, previewGesture, resized, type Sides, trackPointer } from "./gestures";
import { activeNode, extendSelection, focusFrame, projectNodes, useCanvas, useIsMaximised } from "./store";

interface Props extends ComponentProps<"section"> {
  id: string;
  label: string;
  detailLevel: DetailLevel;
  /** Extra handles, which are shown along with those that resize. */
  handles?: ReactNode;
}

export function NodeFrame({ id, label, detailLevel, handles, className = "", children, ...props }: Props) {
  const isActive = useFocus(({ active }) => active === id);
  const isSelected = useFocus(({ selected }) => selected.includes(id));
  const isMaximised = useIsMaximised(id);
  const hasHandles = detailLevel !== "frame" && !isMaximised;

  // Zooming out has just removed the focused element, or panning away did so earlier.
  useLayoutEffect(() => {
    if (useFocus.getState().active !== id || document.activeElement !== document.body) return;
    if (detailLevel === "card") focusFrame(id);
    if (detailLevel === "live") focusContent(id);
  }, [id, detailLevel]);

  function onFocus({ target, currentTarget }: FocusEvent) {
    if (useFocus.getState().active === id) return;
    activate(id);
    // Tab and the arrows can lead to a node that is out of view.
    const node = activeNode();
    if (node && target === currentTarget) keepInView(node);
  }

  function onPointerDownCapture(event: PointerEvent) {
    if (!isOwn(event)) return;
    if (event.shiftKey && event.button === 0 && !isMaximised && !isInUse(event)) {
      event.preventDefault();
      event.stopPropagation();
      return extendSelection(id);
    }
    if (!isActive) activate(id);
    if (useFocus.getState().selected.length > 0 && (!isSelected || isInBody(event))) selectNodes([]);
  }

  function onPointerUp(event: PointerEvent) {
    if (isInGesture() || event.shiftKey || !isOwn(event) || (event.target as Element).closest(HAS_OWN_CLICK)) return;
    if (isSelected || detailLevel !== "live") focusFrame(id);
    else focusContent(id);
  }

  return (
    <section
      {...props}
      aria-label={label}
      className={`node ${className} ${isMaximised ? "nodrag" : ""}`}
      // biome-ignore lint/a11y/noNoninteractiveTabindex: the canvas's keys act on the node that has the keyboard
      tabIndex={0}
      aria-current={isActive}
      data-node-id={id}
      data-detail={detailLevel}
      data-selected={isSelected}
      data-maximised={isMaximised}
      onFocus={onFocus}
      onPointerDownCapture={onPointerDownCapture}
      onPointerUp={onPointerUp}
    >
      {children}
      {hasHandles && <ResizeHandles id={id} />}
      {hasHandles && handles}
    </section>
  );
}

const HAS_OWN_CLICK = "button, input, search, .panel-body, .node-footer, [data-handle]";

/** Tests whether an event is the node's own. Those of menus and dialogs bubble here from their portal. */
const isOwn = ({ target, currentTarget }: PointerEvent) => currentTarget.contains(target as Node);
const isInBody = ({ target }: PointerEvent) => (target as Element).closest(".node-body") !== null;
/** Tests for places where Shift selects text, even if the program has the mouse. */
const isInUse = ({ target }: PointerEvent) =>
  (target as Element).closest(".node-body:focus-within, .xterm.enable-mouse-events, input") !== null;

/** Returns a ref for the element that gets the focus when the user goes to this node. */
export function useFocusTarget<Target extends HTMLElement>(id: string) {
  const element = useRef<Target>(null);
  const isWanted = useFocus(({ toFocus }) => toFocus === id);
  const hold = useHold(id);
  useEffect(() => {
    const target = element.current;
    if (!isWanted && !hold) return;
    const focus = () => target?.contains(document.activeElement) || target?.focus({ preventScroll: true });
    handOver(id, focus, (keys) => typeIntoField(target, keys));
  }, [id, isWanted, hold]);
  return element;
}

export function toggleMaximised(id: string): void {
  useCanvas.setState(({ maximised }) => ({ maximised: maximised === id ? null : id }));
  selectNodes([]);
  focusContent(id);
}

export function MaximiseButton({ id }: { id: string }) {
  const isMaximised = useIsMaximised(id);
  const label = isMaximised ? "Back to the canvas" : "Maximise";
  return (
    <IconButton
      icon={isMaximised ? Minimize2 : Maximize2}
      label={label}
      title={`${label} (Ctrl+Shift+X)`}
      onClick={() => toggleMaximised(id)}
    />
  );
}

const HANDLES: Record<string, Sides> = {
  top: { y: 0 },
  left: { x: 0 },
  right: { x: 1 },
  bottom: { y: 1 },
  "top left": { x: 0, y: 0 },
  "top right": { x: 1, y: 0 },
  "bottom left": { x: 0, y: 1 },
  "bottom right": { x: 1, y: 1 },
};

/** Resizes a node. The program is resized only at the end of the drag, since it redraws at every resize. */
const ResizeHandles = memo(function ResizeHandles({ id }: { id: string }) {
  const { viewportStore } = useReactFlowStoreApi();
  const [preview, setPreview] = useState<Grid | null>(null);

  function start(down: PointerEvent, sides: Sides) {
    const node = projectNodes().find((each) => each.id === id);
    if (!node || down.button !== 0) return;
    down.preventDefault();
    down.currentTarget.setPointerCapture(down.pointerId);
    const zoom = viewportStore.getState().transform[2];
    trackPointer(
      ({ clientX, clientY, altKey }) => {
        const by = { x: (clientX - down.clientX) / zoom, y: (clientY - down.clientY) / zoom };
        const changes = resized(node, sides, { by, zoom, ignoresSnap: altKey });
        previewGesture(changes);
        if (node.kind === "session") setPreview(gridFor({ ...node, ...changes[id] }));
      },
      () => {
        setPreview(null);
        endGesture(id);
      },
    );
  }

  return (
    <>
      {Object.entries(HANDLES).map(([name, sides]) => (
        <div key={name} className={`handle nodrag ${name}`} onPointerDown={(event) => start(event, sides)} />
      ))}
      {preview && (
        <output className="grid-preview popup">
          {preview.cols} × {preview.rows}
        </output>
      )}
    </>
  );
});
