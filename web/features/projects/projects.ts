/** Holds the projects, and which one this tab shows. That also decides the current machine. */
import { create } from "zustand";
import type { Project } from "../../core/api";
import { isText, readStored, writeStored } from "../../core/storage";
import { LOCAL } from "../machines/machines";

export const useProjectStore = create<{ projects: Project[] }>(() => ({ projects: [] }));

export const hasSeveralProjects = () => useProjectStore.getState().projects.length > 1;

const HOME = "home";

/** Each machine has one, which can't be removed. */
export const isHome = ({ id, machine }: Project) => id === HOME || id === `${machine}:${HOME}`;

/** Each tab has its own. A new one starts where this browser last was. */
const useChosen = create(() => ({ id: readStored("project", isText) ?? HOME }));

export function showProject(id: string): void {
  writeStored("project", id);
  useChosen.setState({ id });
}

// The chosen one may have been removed. The server always has another.
function pick(projects: Project[], id: string): Project {
  return projects.find((project) => project.id === id) ?? projects[0] ?? NOT_LOADED;
}

const NOT_LOADED: Project = { id: HOME, machine: "local", name: "Home", folder: "~" };

export function currentProject(): Project {
  return pick(useProjectStore.getState().projects, useChosen.getState().id);
}

export function useCurrentProject(): Project {
  const { id } = useChosen();
  return useProjectStore(({ projects }) => pick(projects, id));
}

/** Launches, folders and settings are of the machine whose project is shown. */
export const currentMachine = () => currentProject().machine;

export function machineOf(node: { project: string } | undefined): string | undefined {
  return useProjectStore.getState().projects.find(({ id }) => id === node?.project)?.machine;
}

/** The options of a call that names no session, node or project by which the server could tell its machine. */
export function onMachine(machine = currentMachine()) {
  return { params: { query: { machine } } };
}

/** The same, for a call with an id in its path. */
export function byIdOn(id: string, machine = currentMachine()) {
  return { params: { path: { id }, query: { machine } } };
}

/** For wherever a project is named apart from its machine. */
export function projectLabel({ name, machine }: { name: string; machine: string }): string {
  return machine === LOCAL ? name : `${machine} · ${name}`;
}

/** Ends a heading about something that each machine has of its own. */
export function OnMachine() {
  const { machine } = useCurrentProject();
  return machine !== LOCAL && ` on ${machine}`;
}
