/** The workspace: a bar that says which checkout and task it shows, and its panes. */
import "./workspace.css";
import { Play } from "lucide-react";
import { useLayoutEffect } from "react";
import { type Attempt, SlotItems, shortenPath, type Task, useFocus } from "#core";
import { Button, keepFocus, MenuButton, ViewBar } from "#core/ui";
import { AgentIcon } from "../agents/AgentIcon";
import { findAgent, useCatalog } from "../agents/catalog";
import { checkouts } from "../checkouts";
import { LOCAL, useHome } from "../machines";
import { useProjectStore } from "../projects/projects";
import { useSession, useSessionStore } from "../sessions/sessions";
import { canOpen, canStart, openAttempt, showTask, startInBackground, taskMenuItems } from "../tasks/actions";
import { TASK_STATES, TaskBadge } from "../tasks/labels";
import { taskAt, useTaskStore, worktreeOf } from "../tasks/tasks";
import { KeptPanes } from "./KeptPanes";
import { openWorkspace } from "./navigation";
import { type Place, setPlace, useWorkspace } from "./places";
import { workspaceButtons } from "./registries";

export function WorkspaceView() {
  const { place, sessions } = useWorkspace();
  const hasCatalog = useCatalog(({ agents }) => agents !== null, place?.machine);
  const isLocal = place?.machine === LOCAL;
  return (
    <main className="main-view workspace column">
      <MemberWatch />
      <ViewBar>{place && <PlaceSummary place={place} sessions={sessions} />}</ViewBar>
      {/* A shell would be placed as an agent until the catalog is known. That of an offline machine may never be. */}
      {place && (hasCatalog || !isLocal) && <KeptPanes place={place} sessions={sessions} />}
    </main>
  );
}

/** Keeps the workspace's sessions current. It is apart from the view, which a change of status need not render. */
function MemberWatch() {
  useSessionStore();
  useTaskStore();
  useProjectStore();
  useFocus(({ active }) => active);
  checkouts.use((all) => all);
  useLayoutEffect(() => {
    const { place } = useWorkspace.getState();
    if (place) setPlace(place);
    else openWorkspace();
  });
  return null;
}

function PlaceSummary({ place, sessions }: { place: Place; sessions: string[] }) {
  const { machine, folder } = place;
  const home = useHome(machine);
  const project = useProjectStore(({ projects }) => projects.find(({ id }) => id === place.project));
  const task = useTaskStore(({ tasks }) => taskAt(machine, folder, Object.values(tasks)));
  const attempt = task?.attempts.find((each) => worktreeOf(each) === folder);
  const branch = checkouts.use((all) => sessions.map((id) => all[id]).find((each) => each?.root === folder)?.branch);
  const path = shortenPath(folder, home);
  // Whether the agent can be started depends on its session.
  useSession(attempt?.session ?? null);
  return (
    <>
      <h1 className="view-title line" title={machine === LOCAL ? path : `${machine}:${path}`}>
        {project && (
          <span className="crumb truncate">
            {machine === LOCAL ? "" : `${machine} · `}
            {project.name}
          </span>
        )}
        {task ? (
          <button type="button" className="truncate" title="Task details" onClick={() => showTask(task)}>
            {task.title}
          </button>
        ) : (
          <span className="truncate">{path}</span>
        )}
      </h1>
      {task && <TaskBadge state={task.state} />}
      {task && task.attempts.length > 1 ? (
        <fieldset className="segmented attempts row" aria-label="Attempts">
          {task.attempts.map((each) => (
            <AttemptButton key={each.id} task={task} attempt={each} isShown={each === attempt} />
          ))}
        </fieldset>
      ) : (
        <span className="branch hint truncate">{branch ?? attempt?.branch}</span>
      )}
      <div className="view-tools row">
        {task && attempt?.agent && !attempt.session && canStart(attempt) && (
          <Button variant="primary" onClick={() => startInBackground(task, attempt)}>
            <Play size={12} /> Resume
          </Button>
        )}
        <SlotItems slot={workspaceButtons} place={place} />
        {task && <MenuButton label="Task menu" items={() => taskMenuItems(task)} />}
      </div>
    </>
  );
}

function AttemptButton({ task, attempt, isShown }: { task: Task; attempt: Attempt; isShown: boolean }) {
  const { agent, branch, state } = attempt;
  const label = useCatalog((catalog) => findAgent(catalog, agent ?? "")?.label, task.machine) ?? agent ?? branch;
  const display = TASK_STATES[state] ?? TASK_STATES.draft;
  return (
    <button
      type="button"
      className="row"
      aria-pressed={isShown}
      title={[label, branch, display.word].filter(Boolean).join(" · ")}
      onMouseDown={keepFocus}
      onClick={() => (canOpen(task, attempt) ? openAttempt(task, attempt) : showTask(task))}
    >
      {agent && <AgentIcon id={agent} machine={task.machine} size={14} />}
      <span>{label}</span>
      <display.icon size={12} className={`state tone-${display.tone}`} aria-label={display.word} />
    </button>
  );
}
