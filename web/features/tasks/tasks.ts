/** Holds the server's tasks that are not archived, and finds the task that a session or a folder belongs to. */
import { create } from "zustand";
import { type Attempt, api, bodyOf, byId, type Task } from "#core";
import { useProjectStore } from "../projects/projects";

export const TASKS_MODULE = "git.tasks";

export const useTaskStore = create<{ tasks: Record<string, Task> }>(() => ({ tasks: {} }));

export const allTasks = () => Object.values(useTaskStore.getState().tasks);

export function useTask(id: string | undefined): Task | undefined {
  return useTaskStore(({ tasks }) => tasks[id ?? ""]);
}

export const sessionsOf = ({ attempts }: Task) => attempts.flatMap(({ sessions }) => sessions);

export function taskOfSession(id: string, tasks = allTasks()): Task | undefined {
  return tasks.find((task) => sessionsOf(task).includes(id));
}

export function useTaskOfSession(id: string): Task | undefined {
  return useTaskStore(({ tasks }) => taskOfSession(id, Object.values(tasks)));
}

export const worktreeOf = ({ state, folder }: Attempt) => (state === "removed" ? null : folder);

export function taskAt(machine: string, folder: string, tasks = allTasks()): Task | undefined {
  return tasks.find((task) => task.machine === machine && task.attempts.some((each) => worktreeOf(each) === folder));
}

/** Returns the id of a task's project, or of its machine's first project if that one has been removed. */
export function projectOf(task: Pick<Task, "machine" | "project">, { projects } = useProjectStore.getState()): string {
  const onItsMachine = projects.filter(({ machine }) => machine === task.machine);
  return (onItsMachine.find(({ id }) => id === task.project) ?? onItsMachine[0])?.id ?? task.project;
}

/** Lists all tasks, including the archived ones. The server then reads their branches, and announces what changed. */
export async function fetchTasks(signal?: AbortSignal): Promise<Task[]> {
  return (await bodyOf(api.GET("/api/tasks", { signal }))).tasks;
}

export function renameTask(id: string, title: string): Promise<unknown> {
  return api.PATCH("/api/tasks/{id}", { ...byId(id), body: { title } });
}
