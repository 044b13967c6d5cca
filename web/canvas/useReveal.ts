import { type Node, useReactFlow, useViewportStore } from "@xyflow/react";
import { useEffect } from "react";
import { useFocus } from "../sessions/focus";
import { viewportShowing } from "./geometry";

/** Moves the view to the session that the user asked for, as soon as its node exists. */
export function useReveal(nodes: Node[]): void {
  const { getViewport, setViewport } = useReactFlow();
  const paneWidth = useViewportStore(({ width }) => width);
  const paneHeight = useViewportStore(({ height }) => height);
  const wanted = useFocus(({ toReveal }) => toReveal);
  const node = nodes.find(({ id }) => id === wanted);

  useEffect(() => {
    if (!node || paneWidth === 0) return;
    const { position, width = 0, height = 0 } = node;
    setViewport(
      viewportShowing({ ...position, width, height }, getViewport(), { width: paneWidth, height: paneHeight }),
    );
    useFocus.setState({ toReveal: null });
  }, [node, paneWidth, paneHeight, getViewport, setViewport]);
}
