/** The rows of a project in the sidebar: one line for each session and each task. */
import { ListTodo } from "lucide-react";
import { type ComponentProps, memo, type ReactNode, useEffect, useRef } from "react";
import { goToNode, type Session, SlotItems, sessionRowItems, type Task, useFocus } from "#core";
import { isPhone, MenuButton, type MenuItem, useIsPhone, WithContextMenu } from "#core/ui";
import { AgentIcon } from "../agents/AgentIcon";
import { sessionMenuItems } from "../sessions/SessionHeader";
import { needsYou } from "../sessions/sessions";
import { StatusBadge, StatusSummary, statusSummary } from "../status/StatusBadge";
import { openTask, taskMenuItems } from "../tasks/actions";
import { TaskBadge } from "../tasks/labels";

interface Props {
  session: Session;
  /** The task whose only agent this is. The row then stands for both. */
  task?: Task;
  isNested?: boolean;
}

export const SessionRow = memo(function SessionRow({ session, task, isNested }: Props) {
  const { id, title, status } = session;
  const isActive = useFocus(({ active }) => active === id);
  const hasRoom = useIsPhone();
  // The inbox has a card for it meanwhile, which says the rest.
  const isInInbox = needsYou(session);
  const row = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (isActive && !isPhone()) row.current?.scrollIntoView({ block: "nearest" });
  }, [isActive]);

  // The row has its task's title, and a click on it opens the task.
  const items = () =>
    task
      ? [...sessionMenuItems(session), ...taskMenuItems(task)].filter(
          ({ title }) => !/^(Rename|Open task)$/.test(title),
        )
      : sessionMenuItems(session);
  return (
    <Row
      ref={row}
      icon={<AgentIcon id={session.agent} machine={session.machine} />}
      title={task?.title ?? title}
      tooltip={[task?.title, title, statusSummary(session)]}
      badge={task?.state === "landed" ? <TaskBadge state="landed" /> : <StatusBadge session={session} isBrief />}
      items={items}
      onOpen={() => (task ? openTask(task) : goToNode(id))}
      aria-current={isActive}
      data-row={id}
      data-nested={isNested}
      data-urgent={isInInbox}
      // Beside a canvas, the session's node has these.
      {...(hasRoom && !isInInbox && { "data-session-id": id, "data-state": status.state })}
    >
      {hasRoom && !isInInbox && <StatusSummary session={session} />}
      {!isInInbox && <SlotItems slot={sessionRowItems} session={session} />}
    </Row>
  );
});

export const TaskRow = memo(function TaskRow({ task }: { task: Task }) {
  return (
    <Row
      icon={<ListTodo size={15} className="muted" />}
      title={task.title}
      tooltip={[task.title]}
      badge={<TaskBadge state={task.state} />}
      items={() => taskMenuItems(task)}
      onOpen={() => openTask(task)}
      data-task-id={task.id}
    />
  );
});

interface RowProps extends ComponentProps<"div"> {
  icon: ReactNode;
  title: string;
  tooltip: (string | null | undefined)[];
  badge: ReactNode;
  items(): MenuItem[];
  onOpen(): void;
}

function Row({ icon, title, tooltip, badge, items, onOpen, children, ...props }: RowProps) {
  return (
    <WithContextMenu items={items}>
      <div className="session-row list-row compact stack" {...props}>
        <div className="line">
          {icon}
          <button
            type="button"
            className="open title truncate"
            title={[...new Set(tooltip)].filter(Boolean).join("\n")}
            onClick={onOpen}
          >
            {title}
          </button>
          {badge}
          {/* Tab skips this, to go from row to row. The Menu key and Shift+F10 open the same menu. */}
          <MenuButton label="Actions" items={items} tabIndex={-1} />
        </div>
        {children}
      </div>
    </WithContextMenu>
  );
}
