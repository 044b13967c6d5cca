/** A task on the board: its title, what its agent last said or asks, and each attempt's branch and changes. */
import { memo } from "react";
import type { Attempt, Task } from "#core";
import { MenuButton, useAge, WithContextMenu } from "#core/ui";
import { AgentIcon } from "../agents/AgentIcon";
import { findAgent, useCatalog } from "../agents/catalog";
import { projectLabel, useProjectStore } from "../projects/projects";
import { useSession } from "../sessions/sessions";
import { cardSummary, StatusBadge, StatusSummary } from "../status/StatusBadge";
import { canOpen, openAttempt, openTask, showTask, taskMenuItems } from "../tasks/actions";
import { AttemptChanges, TaskBadge } from "../tasks/labels";
import { projectOf } from "../tasks/tasks";

export const TaskCard = memo(function TaskCard({ task }: { task: Task }) {
  const project = useProjectStore((store) => store.projects.find(({ id }) => id === projectOf(task, store)));
  const items = () => taskMenuItems(task);
  return (
    <WithContextMenu items={items}>
      <li className="task-card stack" data-task-id={task.id}>
        <div className="line hint">
          <span className="truncate">{project && projectLabel(project)}</span>
          <time dateTime={task.created_at}>{useAge(task.created_at)}</time>
          <MenuButton label="Task menu" items={items} />
        </div>
        <button type="button" className="open" title={task.title} onClick={() => openTask(task)}>
          <span>{task.title}</span>
        </button>
        {task.attempts.map((attempt) => (
          <AttemptSummary key={attempt.id} task={task} attempt={attempt} />
        ))}
      </li>
    </WithContextMenu>
  );
});

function AttemptSummary({ task, attempt }: { task: Task; attempt: Attempt }) {
  const session = useSession(attempt.session);
  const { agent, branch, state, problem } = attempt;
  const label = useCatalog((catalog) => findAgent(catalog, agent ?? "")?.label, task.machine) ?? agent;
  const isAlone = task.attempts.length === 1;
  return (
    <button
      type="button"
      className="attempt stack"
      // The card's title opens an only attempt.
      tabIndex={isAlone ? -1 : undefined}
      title={[label, branch].filter(Boolean).join(" · ")}
      onClick={() => (canOpen(task, attempt) ? openAttempt(task, attempt) : showTask(task))}
    >
      <span className="line">
        {agent && <AgentIcon id={agent} machine={task.machine} size={14} />}
        <span className="hint truncate">{(isAlone && branch) || label || branch}</span>
        <AttemptChanges attempt={attempt} />
      </span>
      {session && state !== "landed" && <StatusBadge session={session} />}
      {!(session && state !== "landed") && state !== task.state && <TaskBadge state={state} />}
      {problem ? (
        <span className="status-summary tone-error">{problem}</span>
      ) : (
        session && <StatusSummary session={session} text={cardSummary(session)} />
      )}
    </button>
  );
}
