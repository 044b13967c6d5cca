/** The canvas's commands and their shortcuts. */
import {
  ArchiveRestore,
  CornerDownLeft,
  FolderInput,
  Group,
  LayoutGrid,
  Maximize2,
  Minus,
  Move,
  Pencil,
  Plus,
  Redo2,
  Scan,
  SquareDashed,
  Undo2,
  Ungroup,
  X,
} from "lucide-react";
import { CANVAS, type CanvasNode, type Command, idsOf, selectNodes, useFocus } from "#core";
import { isMac, isPhone, showDialog } from "#core/ui";
import { hasSeveralProjects } from "../projects/projects";
import { canPan, fitAll, hasCanvas, returnToCanvas, zoomCanvas } from "./camera";
import { closeNodes, closeWithoutAsking, showClosedNodes } from "./closing";
import { addGroup, stepHistory, tidy } from "./edits";
import { groupContains } from "./geometry";
import { canvasHasFocus, enterNode, goToCanvas, goTowards, moveTowards, resizeTowards } from "./keyboard";
import { toggleMaximised } from "./NodeFrame";
import { findNodeKind } from "./registries";
import { activeNode, projectNodes, targetNodes, toggleSelected } from "./store";

type CanvasCommand = Omit<Command, "section">;

const selected = () => useFocus.getState().selected;
const canUseKeys = () => canPan() && canvasHasFocus();
const canArrange = () => canUseKeys() && targetNodes().length > 0;

/** Builds a command that acts on the active node. */
function onNode(run: (node: CanvasNode) => void, isOffered: (node: CanvasNode) => boolean) {
  return {
    isOffered: (node = activeNode()) => hasCanvas() && node !== undefined && isOffered(node),
    run: (node = activeNode()) => node && run(node),
  };
}

/** Returns the targeted groups, or else the smallest group that contains a targeted node. */
function targetGroups(): CanvasNode[] {
  const chosen = targetNodes();
  const groups = chosen.filter(({ kind }) => kind === "group");
  const holders = projectNodes().filter((group) => chosen.some((node) => groupContains(group, node)));
  return groups.length > 0 ? groups : holders.sort((a, b) => a.width - b.width).slice(0, 1);
}

const zoomStep = (to: "in" | "out") => ({ repeats: true, isOffered: canPan, run: () => zoomCanvas(to) });

const VIEW: CanvasCommand[] = [
  {
    title: "Maximise, or go back",
    icon: Maximize2,
    keywords: "maximize full screen restore",
    keys: "ctrl+shift+x",
    view: CANVAS,
    scope: "anywhere",
    ...onNode(
      ({ id }) => toggleMaximised(id),
      ({ kind }) => kind !== "group",
    ),
  },
  { title: "Fit all", icon: Scan, keywords: "overview", keys: "shift+1", isOffered: canPan, run: fitAll },
  { ...zoomStep("in"), title: "Zoom in", icon: Plus, keys: "=", alias: "+" },
  { ...zoomStep("out"), title: "Zoom out", icon: Minus, keys: "-" },
  { title: "Zoom to 100%", icon: Scan, keys: "0", isOffered: canPan, run: () => zoomCanvas(1) },
];

const EDIT: CanvasCommand[] = [
  {
    title: "Group",
    icon: Group,
    keywords: "new",
    keys: "mod+g",
    isOffered: canPan,
    run: () => addGroup(idsOf(targetNodes())),
  },
  {
    title: "Ungroup",
    icon: Ungroup,
    keys: "mod+shift+g",
    isOffered: () => canPan() && targetGroups().length > 0,
    run: () => closeWithoutAsking(targetGroups()),
  },
  { title: "Tidy", icon: LayoutGrid, keywords: "grid arrange", isOffered: canPan, run: () => tidy(selected()) },
  { title: "Undo", icon: Undo2, keys: "mod+z", isOffered: hasCanvas, run: () => stepHistory("undo") },
  { title: "Redo", icon: Redo2, keys: "mod+shift+z", isOffered: hasCanvas, run: () => stepHistory("redo") },
  {
    title: "Rename the item",
    icon: Pencil,
    keys: "f2",
    ...onNode(
      ({ id, kind }) => useFocus.setState({ renaming: id, toReveal: kind === "group" ? null : { id } }),
      canvasHasFocus,
    ),
  },
  {
    title: "Close the selection or item",
    icon: X,
    keywords: "delete remove",
    keys: "delete",
    // A Mac's delete key is Backspace.
    alias: isMac ? "backspace" : undefined,
    // The key may be meant for a terminal that scrolled out of view and lost the focus.
    isOffered: () =>
      hasCanvas() &&
      canvasHasFocus() &&
      (selected().length > 0 || (activeNode() !== undefined && document.activeElement !== document.body)),
    run: () => closeNodes(idsOf(targetNodes())),
  },
  { title: "Reopen closed…", icon: ArchiveRestore, keywords: "restore history", run: showClosedNodes },
];

const SELECTION: CanvasCommand[] = [
  {
    title: "Select all",
    icon: SquareDashed,
    keys: "mod+a",
    isOffered: canUseKeys,
    run: () => selectNodes(idsOf(projectNodes())),
  },
  {
    title: "Select or deselect the item",
    icon: SquareDashed,
    keys: "space",
    ...onNode(({ id }) => toggleSelected(id), canUseKeys),
  },
  {
    title: "Clear the selection",
    icon: X,
    keys: "escape",
    isOffered: () => hasCanvas() && selected().length > 0,
    run: () => selectNodes([]),
  },
];

const GO: CanvasCommand[] = [
  {
    title: "Go to the canvas",
    icon: Scan,
    keywords: "leave terminal",
    keys: "ctrl+shift+backspace",
    scope: "anywhere",
    isOffered: () => !isPhone(),
    run: () => (hasCanvas() ? goToCanvas() : returnToCanvas()),
  },
  {
    title: "Enter the item",
    icon: CornerDownLeft,
    keywords: "edit note",
    keys: "enter",
    ...onNode(
      enterNode,
      ({ kind }) =>
        canvasHasFocus() ||
        (findNodeKind(kind)?.onEnter !== undefined && document.activeElement?.matches(".panel-body") === true),
    ),
  },
];

const DIRECTIONS = [
  ["left", "Make narrower", { x: -1, y: 0 }],
  ["right", "Make wider", { x: 1, y: 0 }],
  ["up", "Make shorter", { x: 0, y: -1 }],
  ["down", "Make taller", { x: 0, y: 1 }],
] as const;

const arrow = { icon: Move, repeats: true, isOffered: canArrange };
const ARROWS: CanvasCommand[] = [
  ...DIRECTIONS.map(([name, , direction]) => ({
    ...arrow,
    title: `Next item ${name}`,
    keys: `arrow${name}`,
    isOffered: canUseKeys,
    run: () => goTowards(direction),
  })),
  ...DIRECTIONS.map(([name, , direction]) => ({
    ...arrow,
    title: `Move ${name}`,
    keys: `shift+arrow${name}`,
    run: () => moveTowards(direction),
  })),
  ...DIRECTIONS.map(([name, title, direction]) => ({
    ...arrow,
    title,
    keys: `alt+shift+arrow${name}`,
    run: () => resizeTowards(direction),
  })),
];

const MOVE_TO_PROJECT: Command = {
  title: "Move the selection or item to project…",
  icon: FolderInput,
  section: "Project",
  // A lone session has a command of its own.
  isOffered: () =>
    hasSeveralProjects() && (selected().length > 0 || targetNodes().some(({ kind }) => kind !== "session")),
  run: () => moveToProject(idsOf(targetNodes())),
};

export const CANVAS_COMMANDS: Command[] = [
  ...GO.map((entry) => ({ ...entry, section: "Go" })),
  ...VIEW.map((entry) => ({ ...entry, section: "Canvas", order: -2 })),
  ...[...EDIT, ...SELECTION, ...ARROWS].map((entry) => ({ ...entry, section: "Canvas" })),
  MOVE_TO_PROJECT,
];

export function moveToProject(ids: string[]): void {
  showDialog(import("./dialogs").then(({ MoveToProjectDialog }) => <MoveToProjectDialog ids={ids} />));
}
