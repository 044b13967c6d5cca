/** The node for every kind that a feature registers, such as a note or a diff. */
import type { NodeProps } from "@xyflow/react";
import { X } from "lucide-react";
import { type KeyboardEvent, memo } from "react";
import { type CanvasNode, goToNode } from "#core";
import { IconButton } from "#core/ui";
import { EditableTitle } from "../sessions/EditableTitle";
import { closeNodes } from "./closing";
import { useCardFontSize, useDetailLevel } from "./detailLevel";
import { renameNode } from "./edits";
import type { Size } from "./geometry";
import { useWheel } from "./gestures";
import { MaximiseButton, NodeFrame, useFocusTarget } from "./NodeFrame";
import { findNodeKind, kindName, nodeIcon, nodeTitle } from "./registries";
import { focusFrame, useNode } from "./store";

export function PanelNode({ id, positionAbsoluteX: x, positionAbsoluteY: y, width = 0, height = 0 }: NodeProps) {
  const node = useNode(id);
  const detailLevel = useDetailLevel(id, { x, y, width, height });
  if (!node) return null;
  return (
    <NodeFrame id={id} detailLevel={detailLevel} label={nodeTitle(node)} data-kind={node.kind}>
      {detailLevel === "card" ? (
        <PanelCard node={node} width={width} height={height} />
      ) : (
        <Panel node={node} isLive={detailLevel === "live"} />
      )}
    </NodeFrame>
  );
}

const Panel = memo(function Panel({ node, isLive }: { node: CanvasNode; isLive: boolean }) {
  const Icon = nodeIcon(node.kind);
  const HeaderButtons = findNodeKind(node.kind)?.HeaderButtons;
  return (
    <>
      <header className="session-header row panel-header">
        <Icon size={15} className="muted" />
        <EditableTitle id={node.id} title={node.title || kindName(node.kind)} onRename={renameNode} />
        {HeaderButtons && <HeaderButtons node={node} />}
        <MaximiseButton id={node.id} />
        <IconButton icon={X} label={`Close ${node.kind}`} onClick={() => closeNodes([node.id])} />
      </header>
      {isLive ? <Body node={node} /> : <div className="node-body panel-body" />}
    </>
  );
});

function Body({ node }: { node: CanvasNode }) {
  const body = useFocusTarget<HTMLDivElement>(node.id);
  useWheel(body);
  const View = findNodeKind(node.kind)?.Body ?? UnknownKind;
  const leave = ({ key, defaultPrevented, target }: KeyboardEvent) =>
    key === "Escape" && !defaultPrevented && body.current?.contains(target as Node) && focusFrame(node.id);
  return (
    // biome-ignore lint/a11y: it can scroll, so it takes the keyboard
    <div ref={body} className="node-body panel-body nodrag nowheel" tabIndex={0} onKeyDown={leave}>
      <View node={node} />
    </div>
  );
}

function UnknownKind({ node }: { node: CanvasNode }) {
  return <p className="muted">This page cannot show an item of the kind “{node.kind}”.</p>;
}

function PanelCard({ node, width, height }: { node: CanvasNode } & Size) {
  const fontSize = Math.min(useCardFontSize(), 0.12 * width, 0.2 * height);
  const [Icon, title] = [nodeIcon(node.kind), nodeTitle(node)];
  const CardLine = findNodeKind(node.kind)?.CardLine;
  const start = node.text.slice(0, 400);
  const rest = node.title ? start : start.replace(/[^\s#].*/, "");
  return (
    <div className="card panel-card" style={{ fontSize }}>
      <button type="button" className="card-text column" onClick={({ shiftKey }) => shiftKey || goToNode(node.id)}>
        <span className="title">
          <Icon size="0.9em" className="muted" /> {title}
        </span>
        {CardLine && <CardLine node={node} />}
        <span className="excerpt">{rest.replace(/^[\s#>*+-]+(\[[ x]\] )?|[*`]/gm, "")}</span>
      </button>
    </div>
  );
}
