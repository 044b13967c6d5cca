/** The tasks feature: keeps the tasks current, and offers their actions in the palette. */
import "./tasks.css";
import { ListTodo } from "lucide-react";
import {
  type Command,
  dynamicCommands,
  dynamicSessionCommands,
  type Feature,
  hasModule,
  keyById,
  refetch,
  type Session,
  without,
} from "#core";
import { openTask, taskMenuItems } from "./actions";
import { TASK_STATES } from "./labels";
import { allTasks, fetchTasks, TASKS_MODULE, taskOfSession, useTaskStore } from "./tasks";

function goToTaskCommands(): Command[] {
  return allTasks().map((task) => ({
    title: `Go to task ${task.title}`,
    icon: ListTodo,
    section: "Task",
    keywords: task.attempts.map(({ branch }) => branch).join(" "),
    detail: TASK_STATES[task.state]?.word,
    run: () => openTask(task),
  }));
}

function commandsOnItsTask({ id }: Session): Command[] {
  const task = taskOfSession(id);
  return task ? taskMenuItems(task) : [];
}

export default {
  module: TASKS_MODULE,
  registers: [
    dynamicCommands.entries({ list: goToTaskCommands, order: -1 }),
    dynamicSessionCommands.entries({ list: commandsOnItsTask, place: "after" }),
  ],
  onMessage: {
    hello({ tasks }) {
      useTaskStore.setState({ tasks: keyById(tasks ?? []) });
      // The server then looks for worktrees that are in no task, and for branches that were merged meanwhile.
      if (hasModule(TASKS_MODULE)) fetchTasks().catch(() => {});
    },
    task: ({ task }) => useTaskStore.setState(({ tasks }) => ({ tasks: { ...tasks, [task.id]: task } })),
    task_removed({ task }) {
      useTaskStore.setState(({ tasks }) => ({ tasks: without(tasks, task) }));
      refetch("tasks", "all");
    },
  },
} satisfies Feature;
