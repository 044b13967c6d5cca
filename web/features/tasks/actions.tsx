/** Opens, starts, archives and deletes tasks, and lists those actions for a menu. */
import { Archive, ArchiveRestore, Columns2, Info, Pencil, Play, SquarePen, Trash2 } from "lucide-react";
import { type Attempt, api, bodyOf, byId, goToNode, Registry, refetch, type Task } from "#core";
import {
  AlertFrame,
  ConfirmContent,
  closeDialog,
  isPhone,
  type MenuItem,
  notify,
  notifyBriefly,
  showDialog,
  showError,
  startNode,
} from "#core/ui";
import { findSession, needsYou } from "../sessions/sessions";
import { sessionsOf, worktreeOf } from "./tasks";

/** What shows an attempt that has a worktree. A phone goes to its agent's screen instead. */
export const attemptViewers = new Registry<{ show(task: Task, attempt: Attempt): void }>();

/** What loads a draft, and returns the function that shows it in the composer. */
export const draftEditors = new Registry<{ load(task: Task): Promise<() => void> }>();

export const loadDraft = async (task: Task) => draftEditors.list()[0]?.load(task);

function editTask(task: Task): void {
  const dismiss = notify({ kind: "info", text: `Opening “${task.title}”…` });
  // The user may have gone on to type in another dialog.
  loadDraft(task)
    .then((show) => document.querySelector("[role=dialog]") || show?.(), showError)
    .finally(dismiss);
}

export const canOpen = (task: Task, attempt: Attempt) =>
  task.state !== "archived" && (isPhone() ? attempt.sessions.length > 0 : worktreeOf(attempt) !== null);

export function openAttempt(task: Task, attempt: Attempt): void {
  const session = attempt.session ?? attempt.sessions[0];
  if (!isPhone()) attemptViewers.list()[0]?.show(task, attempt);
  else if (session) goToNode(session);
}

/** Opens the attempt that most needs the user. A task that has nothing to open shows its details. */
export function openTask(task: Task): void {
  const attempts = task.attempts.filter((each) => canOpen(task, each));
  const isWaiting = ({ session }: Attempt, agent = findSession(session ?? "")) => agent && needsYou(agent);
  const attempt = attempts.find((each) => isWaiting(each)) ?? attempts.find(({ session }) => session) ?? attempts[0];
  // A failed attempt is why the task needs the user, and only the details say what went wrong.
  if (attempt && (isWaiting(attempt) || !task.attempts.some(hasFailed))) openAttempt(task, attempt);
  else showTask(task);
}

export function showTask(task: Task, isRenaming = false): void {
  showDialog(import("./TaskDialog").then(({ TaskDialog }) => <TaskDialog opened={task} isRenaming={isRenaming} />));
}

const hasFailed = ({ state }: Attempt) => state === "failed";

export function canStart({ state, session }: Attempt): boolean {
  if (state === "removed" || state === "starting") return false;
  return (findSession(session ?? "")?.status.state ?? "exited") === "exited";
}

export function startLabel(attempts: Attempt[]): string {
  if (attempts.every(({ state }) => state === "draft")) return "Start";
  return attempts.every(hasFailed) ? "Try again" : "Resume";
}

/** Starts a task's attempts, or one of them, and goes to the first. `onStarted` closes whatever covers it. */
export function startTask(task: Task, only?: Attempt, onStarted?: () => void): Promise<void> {
  const wanted = (only ? [only] : task.attempts.filter(canStart)).map(({ id }) => id);
  return startNode(async () => {
    const body = { attempt: only?.id };
    const started = await bodyOf(api.POST("/api/tasks/{id}/start", { ...byId(task.id), body }));
    onStarted?.();
    return firstSession({ ...started, attempts: started.attempts.filter(({ id }) => wanted.includes(id)) });
  });
}

/** Returns the first session of a task that has just been started, and reports the attempts that did not start. */
export function firstSession(task: Task): string | null {
  reportFailures(task);
  return task.attempts.find(({ session }) => session)?.session ?? null;
}

export function reportFailures(task: Task): void {
  for (const { agent, problem } of task.attempts.filter(hasFailed)) {
    const action = { label: "Details", run: () => showTask(task) };
    notify({ kind: "error", text: `${agent} did not start on “${task.title}”. ${problem}`, action });
  }
}

export function startInBackground(task: Task, only?: Attempt): void {
  const dismiss = notify({ kind: "info", text: `Starting “${task.title}”…` });
  startTask(task, only).catch(showError).finally(dismiss);
}

function ask(words: Omit<Parameters<typeof ConfirmContent>[0], "onConfirm">, act: () => Promise<unknown>): void {
  const content = <ConfirmContent {...words} onConfirm={() => act().then(closeDialog)} />;
  showDialog(Promise.resolve(<AlertFrame>{content}</AlertFrame>));
}

/** Archives a task. It asks first if one of its sessions is busy. */
export async function archiveTask(task: Task): Promise<void> {
  async function archive() {
    await api.POST("/api/tasks/{id}/archive", byId(task.id));
    const action = { label: "Undo", run: () => restoreTask(task).catch(showError) };
    notifyBriefly({ kind: "info", text: `Archived “${task.title}”.`, action });
  }
  const activities = await Promise.all(
    sessionsOf(task).map((id) => bodyOf(api.GET("/api/sessions/{id}/activity", byId(id)))),
  );
  const busy = activities.find(({ busy }) => busy);
  if (!busy) return archive();
  const warning = `${busy.reason ?? ""} Archiving ends everything that runs in its sessions. Its files and branches stay.`;
  ask({ question: `Archive “${task.title}”?`, warning, verb: "Archive", progress: "Archiving…" }, archive);
}

export function restoreTask({ id }: Task): Promise<unknown> {
  return api.POST("/api/tasks/{id}/restore", byId(id));
}

function deleteTask({ id, title }: Task): void {
  const warning = "Its prompt is lost. No branch is touched.";
  ask({ question: `Delete “${title}”?`, warning, verb: "Delete task", progress: "Deleting…" }, () =>
    api.DELETE("/api/tasks/{id}", byId(id)).then(() => refetch("tasks")),
  );
}

/** Lists what can be done with a task now. */
export function taskMenuItems(task: Task): MenuItem[] {
  const isArchived = task.state === "archived";
  const stopped = isArchived ? [] : task.attempts.filter(canStart);
  const items: (Omit<MenuItem, "section"> | false)[] = [
    task.attempts.some((each) => canOpen(task, each)) && {
      title: "Open task",
      icon: Columns2,
      run: () => openTask(task),
    },
    stopped.length > 0 && {
      title: task.state === "draft" ? "Start task" : "Start its stopped agents",
      icon: Play,
      run: () => startInBackground(task),
    },
    isArchived &&
      task.attempts.some(({ state }) => state !== "removed") && {
        title: "Restore task",
        icon: ArchiveRestore,
        run: () => restoreTask(task).catch(showError),
      },
    task.state === "draft" && { title: "Edit the draft…", icon: SquarePen, run: () => editTask(task) },
    { title: "Rename task…", icon: Pencil, run: () => showTask(task, true) },
    { title: "Task details…", icon: Info, run: () => showTask(task) },
    !isArchived && {
      title: "Archive task",
      icon: Archive,
      isDestructive: true,
      run: () => archiveTask(task).catch(showError),
    },
    !task.attempts.some(worktreeOf) && {
      title: "Delete task…",
      icon: Trash2,
      isDestructive: true,
      run: () => deleteTask(task),
    },
  ];
  return items.flatMap((item) => (item ? { ...item, section: "Task" } : []));
}
