/** The sidebar's list: the inbox, which stays in view, and below it each project with its tasks and sessions. */
import { ChevronDown, ChevronRight, Pencil, Plus, X } from "lucide-react";
import { Fragment } from "react";
import { create } from "zustand";
import { type Project, readStored, toggled, writeStored } from "#core";
import { IconButton, keepFocus, type MenuItem, useIsPhone, WithContextMenu, watchForMoves } from "#core/ui";
import { Inbox } from "../inbox/Inbox";
import { usePinned } from "../inbox/pinning";
import { openComposer } from "../launch/launch";
import { LOCAL, useMachineStore } from "../machines";
import { MachineRow } from "../machines/MachineStatus";
import { addProject, editProject, removeProject } from "../projects";
import { isHome, openProject, projectLabel, useCurrentProject, useProjectStore } from "../projects/projects";
import { allSessions, needsYou, useSessionStore } from "../sessions/sessions";
import { allTasks, projectOf, useTaskStore } from "../tasks/tasks";
import { type Entry, outlineOf } from "./outline";
import { SessionRow, TaskRow } from "./rows";

export function entriesOf(project: string): Entry[] {
  const tasks = allTasks().filter((task) => projectOf(task) === project);
  return outlineOf(
    tasks,
    allSessions().filter((session) => session.project === project),
  );
}

const useCollapsed = create<string[]>(() => readStored("collapsed", Array.isArray) ?? []);

function toggleCollapsed(id: string): void {
  const known = useCollapsed
    .getState()
    .filter((each) => useProjectStore.getState().projects.some(({ id }) => id === each));
  useCollapsed.setState(toggled(known, id), true);
  writeStored("collapsed", useCollapsed.getState());
}

export function SessionList() {
  const isEmpty = Object.keys({ ...useSessionStore().sessions, ...useTaskStore().tasks }).length === 0;
  const { projects } = useProjectStore();
  const { machines } = useMachineStore();
  // While the pointer is below the inbox, the inbox keeps its height, or a new request would move the row under it.
  const { pinned: inboxHeight, handlers } = usePinned<number>(
    ({ currentTarget }, before) =>
      before ?? currentTarget.previousElementSibling?.getBoundingClientRect().height ?? null,
  );
  const projectsOn = (machine: string) =>
    projects.map((each) => each.machine === machine && <ProjectSection key={each.id} project={each} />);
  // A phone has no canvas, so the launch feature's empty state takes the list's place.
  if (useIsPhone() && isEmpty) return null;

  return (
    <nav ref={watchForMoves} className="session-list column" aria-label="Sessions">
      <div className="inbox-frame column" style={{ height: inboxHeight ?? undefined }}>
        <Inbox />
      </div>
      <section className="project-list" aria-label="Projects" {...handlers}>
        <div className="projects-heading spread">
          <h2 className="overline">Projects</h2>
          <IconButton icon={Plus} label="Add project" onClick={() => addProject(LOCAL)} />
        </div>
        {projectsOn(LOCAL)}
        {machines.map((machine) => (
          <Fragment key={machine.id}>
            <MachineRow machine={machine} onAddProject={addProject} />
            {projectsOn(machine.id)}
          </Fragment>
        ))}
      </section>
    </nav>
  );
}

function ProjectSection({ project }: { project: Project }) {
  const isCollapsed = useCollapsed((ids) => ids.includes(project.id));
  const entries = entriesOf(project.id);
  return (
    <section aria-label={projectLabel(project)}>
      <ProjectRow project={project} isCollapsed={isCollapsed} count={entries.length} />
      {!isCollapsed &&
        entries.map(({ task, session, others }) => (
          <Fragment key={(task ?? session)?.id}>
            {session ? <SessionRow session={session} task={task} /> : task && <TaskRow task={task} />}
            {others.map((each) => (
              <SessionRow key={each.id} session={each} isNested />
            ))}
          </Fragment>
        ))}
    </section>
  );
}

function projectMenuItems(project: Project): MenuItem[] {
  const remove = { title: "Remove project…", icon: X, isDestructive: true, run: () => removeProject(project) };
  return [
    { title: "New task or session…", icon: Plus, run: () => openComposer({ project: project.id }) },
    { title: "Edit project…", icon: Pencil, run: () => editProject(project) },
    ...(isHome(project) ? [] : [remove]),
  ].map((item) => ({ ...item, section: "Project" }));
}

function ProjectRow({ project, isCollapsed, count }: { project: Project; isCollapsed: boolean; count: number }) {
  const { id, name, folder } = project;
  const isCurrent = useCurrentProject().id === id;
  const urgent = allSessions().filter((each) => each.project === id && needsYou(each)).length;
  return (
    <WithContextMenu items={() => projectMenuItems(project)}>
      <div className="project-row row">
        <IconButton
          icon={isCollapsed ? ChevronRight : ChevronDown}
          label={`${isCollapsed ? "Expand" : "Collapse"} ${projectLabel(project)}`}
          aria-expanded={!isCollapsed}
          onMouseDown={keepFocus}
          onClick={() => toggleCollapsed(id)}
        />
        <button
          type="button"
          className="project line"
          title={folder}
          aria-current={isCurrent}
          onClick={() => openProject(id)}
        >
          <span className="truncate">{name}</span>
          {isCollapsed && count > 0 && (
            <span className="hint" aria-hidden>
              {count}
            </span>
          )}
          {urgent > 0 && (
            <span className="count" role="img" aria-label={`${urgent} ${urgent > 1 ? "need" : "needs"} you`}>
              {urgent}
            </span>
          )}
        </button>
        <IconButton
          icon={Pencil}
          label={`Edit project ${projectLabel(project)}`}
          onClick={() => editProject(project)}
        />
      </div>
    </WithContextMenu>
  );
}
