/** Orders a project's tasks and sessions, in a way that status doesn't affect. */
import type { Session, Task } from "#core";
import { inOpeningOrder } from "../sessions/sessions";
import { sessionsOf } from "../tasks/tasks";

export interface Entry {
  task?: Task;
  /** The session on the entry's first row. A task with one attempt shares that row with its agent. */
  session?: Session;
  /** The sessions on the rows below. */
  others: Session[];
}

/** Lists a project's entries, oldest first. `tasks` and `sessions` are that project's own. */
export function outlineOf(tasks: Task[], sessions: Session[]): Entry[] {
  const grouped = new Set(tasks.flatMap(sessionsOf));
  const alone = sessions.filter(({ id }) => !grouped.has(id)).map((session) => ({ session, others: [] }));
  const startOf = ({ task, session }: Entry) => Date.parse((task ?? session)?.created_at ?? "");
  return [...alone, ...tasks.map((task) => entryOf(task, sessions))].sort((a, b) => startOf(a) - startOf(b));
}

function entryOf(task: Task, sessions: Session[]): Entry {
  const members = task.attempts.flatMap(({ session: agent, sessions: ids }) =>
    inOpeningOrder(sessions.filter(({ id }) => ids.includes(id))).sort((a, b) => +(b.id === agent) - +(a.id === agent)),
  );
  const session = task.attempts.length === 1 ? members.find(({ id }) => id === task.attempts[0]?.session) : undefined;
  return { task, session, others: members.filter((each) => each !== session) };
}
