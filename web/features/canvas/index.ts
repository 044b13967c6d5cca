/** The canvas feature: each project's nodes, laid out on a surface that pans and zooms. */
import "@xyflow/react/base.css";
import "./canvas.css";
import "./node.css";
import "./card.css";
import { FolderInput, LayoutDashboard, X } from "lucide-react";
import { CANVAS, commands, type Feature, keyById, mainViews, sessionCommands, useFocus, without } from "#core";
import { hasSeveralProjects, showProject } from "../projects/projects";
import { Canvas } from "./Canvas";
import { returnToCanvas } from "./camera";
import { closeNodes } from "./closing";
import { CANVAS_COMMANDS, moveToProject } from "./commands";
import { keepFocusWhilePanning, recoverLostFocus, typeThroughNodeButtons } from "./keyboard";
import { findNode, putNode, useNodeStore } from "./store";

export default {
  registers: [
    mainViews.entries({
      name: CANVAS,
      label: "Canvas",
      icon: LayoutDashboard,
      keys: "ctrl+shift+backspace",
      View: Canvas,
      open: returnToCanvas,
    }),
    commands.entries(...CANVAS_COMMANDS),
    sessionCommands.entries(
      { title: "Close", icon: X, section: "Session", isDestructive: true, run: ({ id }) => closeNodes([id]) },
      {
        title: "Move to project…",
        icon: FolderInput,
        section: "Session",
        order: 2,
        isOffered: hasSeveralProjects,
        run: ({ id }) => moveToProject([id]),
      },
    ),
  ],
  onMessage: {
    hello: ({ nodes }) => useNodeStore.setState({ nodesById: keyById(nodes) }),
    node: ({ node }) => putNode(node),
    node_removed: ({ node }) => useNodeStore.setState(({ nodesById }) => ({ nodesById: without(nodesById, node) })),
  },
  start() {
    recoverLostFocus();
    keepFocusWhilePanning();
    typeThroughNodeButtons();
    // Going to a node switches to its project. This is not left to the camera, since a phone has none.
    useFocus.subscribe(({ toReveal }, before) => {
      const node = toReveal && toReveal !== before.toReveal && findNode(toReveal.id);
      if (node) showProject(node.project);
    });
  },
} satisfies Feature;
