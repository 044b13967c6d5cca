/** The board: a column of tasks for each state. The arrow keys go from card to card. */
import "./board.css";
import { useQuery } from "@tanstack/react-query";
import { type KeyboardEvent, useEffect, useRef } from "react";
import { create } from "zustand";
import { type Task, useFocus } from "#core";
import { Button, Options, Problem, SelectField, ViewBar } from "#core/ui";
import { openComposer } from "../launch/launch";
import { projectLabel, useProjectStore } from "../projects/projects";
import { TASK_STATES, TaskBadge } from "../tasks/labels";
import { fetchTasks, projectOf, taskOfSession, useTaskStore } from "../tasks/tasks";
import { TaskCard } from "./TaskCard";

const STATES = ["draft", "running", "needs_you", "review", "landed"] as const;
/** The server reads every task's branch for each poll, so a change that was made outside an agent's turn shows late. */
const POLL_MS = 30_000;
/** Older archived tasks are left out, since their number has no other limit. */
const MAX_ARCHIVED = 200;

/** They outlast a visit to a task. */
const useFilters = create(() => ({ chosen: "", hasArchived: false }));

export function Board() {
  const { tasks: byId } = useTaskStore();
  const projects = useProjectStore();
  const { chosen, hasArchived } = useFilters();
  const columns = useRef<HTMLDivElement>(null);
  const { data: listed, error } = useQuery({
    queryKey: ["tasks", "all"],
    queryFn: ({ signal }) => fetchTasks(signal),
    refetchInterval: POLL_MS,
  });

  const project = projects.projects.some(({ id }) => id === chosen) ? chosen : "";
  const archived = listed?.filter(({ id, state }) => state === "archived" && !(id in byId)) ?? [];
  const tasks = [...Object.values(byId), ...archived]
    .filter((task) => !project || projectOf(task, projects) === project)
    .sort((a, b) => Date.parse(b.created_at) - Date.parse(a.created_at));
  const inState = (state: Task["state"]) => tasks.filter((task) => task.state === state);
  useCardFocus(columns);

  return (
    <main className="main-view board column">
      <ViewBar>
        <h1 className="view-title">Tasks</h1>
        <div className="view-tools pickers">
          {projects.projects.length > 1 && (
            <SelectField label="Project" value={project} onChange={(chosen) => useFilters.setState({ chosen })}>
              <option value="">All</option>
              <Options items={projects.projects.map((each) => ({ id: each.id, label: projectLabel(each) }))} />
            </SelectField>
          )}
          <Button aria-pressed={hasArchived} onClick={() => useFilters.setState({ hasArchived: !hasArchived })}>
            Archived {listed && inState("archived").length}
          </Button>
          <Button variant="primary" onClick={() => openComposer({ inWorktree: true, project: project || undefined })}>
            New task
          </Button>
        </div>
      </ViewBar>
      <Problem text={error?.message} />
      {/* biome-ignore lint/a11y/noStaticElementInteractions: it hears the keys of the cards in it */}
      <div ref={columns} className="board-columns" tabIndex={-1} onKeyDown={moveFocus}>
        {STATES.map((state) => (
          <Column key={state} state={state} tasks={inState(state)} />
        ))}
        {hasArchived && <Column state="archived" tasks={inState("archived")} limit={MAX_ARCHIVED} />}
        {Object.keys(byId).length === 0 && !hasArchived && (
          <p className="board-empty muted">
            No tasks yet. A task gives a prompt to one or more agents, each in a git worktree of its own.
          </p>
        )}
      </div>
    </main>
  );
}

function Column({ state, tasks, limit = tasks.length }: { state: Task["state"]; tasks: Task[]; limit?: number }) {
  return (
    <section className="board-column column" aria-label={TASK_STATES[state].word}>
      <h2 className="line">
        <TaskBadge state={state} /> <span className="hint">{tasks.length}</span>
      </h2>
      <ul className="stack">
        {tasks.slice(0, limit).map((task) => (
          <TaskCard key={task.id} task={task} />
        ))}
        {tasks.length > limit && <li className="hint">and {tasks.length - limit} older ones</li>}
      </ul>
    </section>
  );
}

const cardsIn = (parent: Element | null) => [...(parent?.querySelectorAll<HTMLElement>(".task-card .open") ?? [])];

/** Gives a card the keyboard at first, and again when it moves to another column, which makes a new element of it. */
function useCardFocus(columns: { current: HTMLElement | null }): void {
  const last = useRef(taskOfSession(useFocus.getState().active ?? "")?.id);
  const isFirst = useRef(true);
  useEffect(() => {
    const board = columns.current;
    const follow = ({ target }: FocusEvent) => {
      last.current = (target as HTMLElement).closest<HTMLElement>(".task-card")?.dataset.taskId ?? last.current;
    };
    const isFree = document.activeElement === document.body || document.activeElement === board;
    if (isFree && !document.querySelector(".dialog, .loading")) {
      const own = cardsIn(board).find((card) => card.closest<HTMLElement>("li")?.dataset.taskId === last.current);
      const card = own ?? (isFirst.current ? cardsIn(board)[0] : undefined);
      (card ?? board)?.focus({ preventScroll: !isFirst.current });
    }
    isFirst.current = false;
    board?.addEventListener("focusin", follow);
    return () => board?.removeEventListener("focusin", follow);
  });
}

const STEPS: Record<string, [across: number, down: number]> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};

function moveFocus(event: KeyboardEvent<HTMLElement>): void {
  const step = STEPS[event.key];
  const target = event.target as HTMLElement;
  if (!step || event.defaultPrevented || !event.currentTarget.contains(target)) return;
  event.preventDefault();
  const columns = [...event.currentTarget.children].map(cardsIn).filter((cards) => cards.length > 0);
  const here = target.closest(".task-card")?.querySelector<HTMLElement>(".open");
  const across = columns.findIndex((cards) => here && cards.includes(here));
  const cards = (here ? columns[across + step[0]] : columns[0]) ?? [];
  const down = here ? (columns[across]?.indexOf(here) ?? 0) + step[1] : 0;
  cards[Math.min(down, cards.length - 1)]?.focus();
}
