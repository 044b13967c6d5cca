/** A task's details: its title, its prompt, and each attempt with its state. */
import { useQuery } from "@tanstack/react-query";
import { Dialog } from "radix-ui";
import { useRef } from "react";
import { flushSync } from "react-dom";
import { type Attempt, api, bodyOf, byId, refetch, shortenPath, type Task, useAction, useDraft } from "#core";
import { Button, closeDialog, Form, Modal, Problem, ServerParagraph, TextField } from "#core/ui";
import { AgentIcon } from "../agents/AgentIcon";
import { findAgent, useCatalog } from "../agents/catalog";
import { MODE_LABELS } from "../agents/choices";
import { useHome } from "../machines";
import { useSession } from "../sessions/sessions";
import { canOpen, canStart, loadDraft, openAttempt, restoreTask, startLabel, startTask } from "./actions";
import { AttemptChanges, TaskBadge } from "./labels";
import { renameTask, useTask } from "./tasks";

const close = () => flushSync(closeDialog);

export function TaskDialog({ opened, isRenaming }: { opened: Task; isRenaming: boolean }) {
  const listed = useTask(opened.id);
  // Reading it updates its changes. An archived task is known only from this.
  const { data: read, error } = useQuery({
    queryKey: ["tasks", opened.id, listed === undefined],
    queryFn: () => bodyOf(api.GET("/api/tasks/{id}", byId(opened.id))),
  });
  const task = listed ?? read ?? opened;
  const dialog = useRef<HTMLDivElement>(null);
  const { run, isPending, problem } = useAction();
  const editing = useAction();
  const home = useHome(task.machine);

  async function edit() {
    const show = await loadDraft(task);
    if (!dialog.current) return; // It has been closed meanwhile.
    close();
    show?.();
  }

  function onOpenAutoFocus(event: Event) {
    // Otherwise the title gets the keyboard, and a stray key would replace it.
    if (isRenaming) return;
    event.preventDefault();
    dialog.current?.focus();
  }

  return (
    <Modal
      title={
        <span className="spread">
          Task <TaskBadge state={task.state} />
        </span>
      }
      description={`In ${shortenPath(task.cwd, home)}`}
      isTall
      className="task-dialog"
      ref={dialog}
      onOpenAutoFocus={onOpenAutoFocus}
    >
      <TitleForm task={task} />
      {task.prompt && (
        // biome-ignore lint/a11y/noNoninteractiveTabindex: it can scroll
        <section className="prompt pre-wrap" aria-label="Prompt" tabIndex={0}>
          {task.prompt}
        </section>
      )}
      <ul className="boxed-list" aria-label="Attempts">
        {task.attempts.map((attempt) => (
          <AttemptRow key={attempt.id} task={task} attempt={attempt} />
        ))}
      </ul>
      <footer>
        <Problem
          text={
            task.attempts.some((each) => each.problem === problem && problem)
              ? null
              : (problem ?? editing.problem ?? error?.message)
          }
        />
        <Dialog.Close className="button">Close</Dialog.Close>
        {task.state === "draft" && (
          <Button onClick={() => editing.run(edit)}>{editing.isPending ? "Opening…" : "Edit…"}</Button>
        )}
        {task.state === "draft" && (
          <Button variant="primary" onClick={() => run(() => startTask(task, undefined, close))}>
            {isPending ? "Starting…" : "Start"}
          </Button>
        )}
        {task.state === "archived" && task.attempts.some(({ state }) => state !== "removed") && (
          <Button variant="primary" onClick={() => run(() => restoreTask(task))}>
            {isPending ? "Restoring…" : "Restore"}
          </Button>
        )}
      </footer>
    </Modal>
  );
}

function TitleForm({ task }: { task: Task }) {
  const [{ title }, edit, discard] = useDraft(`task.${task.id}`, { title: task.title });
  const { run, isPending, problem } = useAction();
  const isChanged = title.trim() !== "" && title.trim() !== task.title;

  async function save() {
    await renameTask(task.id, title.trim());
    await refetch("tasks", task.id);
    discard();
    refetch("tasks", "all");
  }

  return (
    <Form onSubmit={() => isChanged && run(save)}>
      <div className="field-row">
        <TextField label="Title" value={title} onChange={(title) => edit({ title })} />
        <Button type="submit" aria-disabled={!isChanged}>
          {isPending ? "Renaming…" : "Rename"}
        </Button>
      </div>
      <Problem text={problem} />
    </Form>
  );
}

function AttemptRow({ task, attempt }: { task: Task; attempt: Attempt }) {
  const { agent, model, permission_mode: mode, branch, base } = attempt;
  const label = useCatalog((catalog) => findAgent(catalog, agent ?? "")?.label, task.machine) ?? agent ?? "A worktree";
  const { run, isPending, problem } = useAction();
  // Whether it can be started depends on its session.
  useSession(attempt.session);
  const facts = [branch && (base ? `${branch}, from ${base}` : branch), model, mode && MODE_LABELS[mode]];

  function open() {
    close();
    openAttempt(task, attempt);
  }

  return (
    <li className="stack" aria-label={label}>
      <div className="line">
        {agent && <AgentIcon id={agent} machine={task.machine} />}
        <div className="about">
          <p className="line">
            <strong className="truncate">{label}</strong> <TaskBadge state={attempt.state} />
            <AttemptChanges attempt={attempt} />
          </p>
          <p className="hint">{facts.filter(Boolean).join(" · ")}</p>
        </div>
        {canStart(attempt) && task.state !== "draft" && task.state !== "archived" && (
          <Button onClick={() => run(() => startTask(task, attempt, close))}>
            {isPending ? "Starting…" : startLabel([attempt])}
          </Button>
        )}
        {canOpen(task, attempt) && <Button onClick={open}>Open</Button>}
      </div>
      {!problem && attempt.problem && <ServerParagraph className="problem" text={attempt.problem} />}
      <Problem text={problem} />
    </li>
  );
}
