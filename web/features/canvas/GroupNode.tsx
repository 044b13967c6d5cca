/** A group: a named area of the canvas whose contents move with it. */
import type { NodeProps } from "@xyflow/react";
import { Ungroup } from "lucide-react";
import type { CanvasNode } from "#core";
import { IconButton } from "#core/ui";
import { EditableTitle } from "../sessions/EditableTitle";
import { closeWithoutAsking } from "./closing";
import { useCardFontSize, useIsZoomedOut } from "./detailLevel";
import { renameNode } from "./edits";
import { NodeFrame, useFocusTarget } from "./NodeFrame";
import { nodeTitle } from "./registries";
import { useNode } from "./store";

export function GroupNode({ id }: NodeProps) {
  const node = useNode(id);
  const isZoomedOut = useIsZoomedOut();
  const frame = useFocusTarget(id);
  if (!node) return null;
  return (
    <NodeFrame
      ref={frame}
      id={id}
      detailLevel={isZoomedOut ? "card" : "live"}
      label={nodeTitle(node)}
      data-kind="group"
    >
      <GroupHeader node={node} isZoomedOut={isZoomedOut} />
    </NodeFrame>
  );
}

function GroupHeader({ node, isZoomedOut }: { node: CanvasNode; isZoomedOut: boolean }) {
  const fontSize = useCardFontSize();
  return (
    <header className="group-header spread" style={isZoomedOut ? { fontSize } : undefined}>
      <EditableTitle id={node.id} title={nodeTitle(node)} onRename={renameNode} />
      {!isZoomedOut && <IconButton icon={Ungroup} label="Ungroup" onClick={() => closeWithoutAsking([node])} />}
    </header>
  );
}
