import type { Node, OnNodesChange } from "@xyflow/react";
import { useCallback, useEffect, useState } from "react";
import { useFocus } from "../sessions/focus";
import { useWorkspace } from "../sessions/store";
import { reconcileNodes } from "./nodes";

function follow(nodes: Node[]): Node[] {
  return reconcileNodes(nodes, useWorkspace.getState(), useFocus.getState().active);
}

/** The nodes follow the workspace, except while the user drags or resizes one. */
export function useCanvasNodes(): { nodes: Node[]; onNodesChange: OnNodesChange } {
  const [nodes, setNodes] = useState(() => follow([]));

  useEffect(() => {
    const update = () => setNodes(follow);
    const subscriptions = [useWorkspace.subscribe(update), useFocus.subscribe(update)];
    update();
    return () => {
      for (const unsubscribe of subscriptions) unsubscribe();
    };
  }, []);

  const onNodesChange: OnNodesChange = useCallback((changes) => setNodes((old) => follow(changes.applyTo(old))), []);
  return { nodes, onNodesChange };
}
