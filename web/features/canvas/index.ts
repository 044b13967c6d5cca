/** The canvas feature: each project's nodes, laid out on a surface that pans and zooms. */
import "@xyflow/react/base.css";
import "./canvas.css";
import "./node.css";
import "./card.css";
import { FolderInput, X } from "lucide-react";
import { commands, type Feature, keyById, mainViews, sessionCommands, useFocus, without } from "#core";
import { hasSeveralProjects, showProject } from "../projects/projects";
import { Canvas } from "./Canvas";
import { closeNodes } from "./closing";
import { CANVAS_COMMANDS, moveToProject } from "./commands";
import { keepFocusWhilePanning, recoverLostFocus, typeThroughNodeButtons } from "./keyboard";
import { findNode, putNode, useNodeStore } from "./store";

export default {
  registers: [
    mainViews.item(Canvas),
    commands.entries(...CANVAS_COMMANDS),
    sessionCommands.entries(
      { title: "Close", icon: X, section: "Session", run: ({ id }) => closeNodes([id]) },
      {
        title: "Move to project…",
        icon: FolderInput,
        section: "Project",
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
