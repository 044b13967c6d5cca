/** A group: a named area of the canvas whose contents move with it. */
import type { NodeProps } from "@xyflow/react";
import { Columns2, Ungroup } from "lucide-react";
import type { CanvasNode } from "#core";
import { IconButton, MenuButton } from "#core/ui";
import { EditableTitle } from "../sessions/EditableTitle";
import { openTask, taskMenuItems } from "../tasks/actions";
import { TaskBadge } from "../tasks/labels";
import { renameTask, useTask } from "../tasks/tasks";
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

/** The server lays out tasks with this much room above their nodes, in canvas pixels. */
const TASK_FONT_SIZE = 60;

/** A task's group has that task's title, and shows its state. */
function GroupHeader({ node, isZoomedOut }: { node: CanvasNode; isZoomedOut: boolean }) {
  const task = useTask(node.settings.task);
  const fontSize = Math.min(useCardFontSize(), task ? TASK_FONT_SIZE : Infinity);
  return (
    <header
      className={task ? "group-header of-task row" : "group-header row"}
      style={isZoomedOut ? { fontSize } : undefined}
    >
      <EditableTitle
        id={node.id}
        title={nodeTitle(node)}
        onRename={(id, title) => (task ? renameTask(task.id, title) : renameNode(id, title))}
      />
      {task && <TaskBadge state={task.state} />}
      {!isZoomedOut && (
        <div className="buttons row">
          {task && <IconButton icon={Columns2} label="Open task" onClick={() => openTask(task)} />}
          {task && <MenuButton label="Task menu" items={() => taskMenuItems(task)} />}
          <IconButton icon={Ungroup} label="Ungroup" onClick={() => closeWithoutAsking([node])} />
        </div>
      )}
    </header>
  );
}
