/** Holds the projects, and which one this tab shows. That also decides the current machine. */
import { create } from "zustand";
import { CANVAS, isText, type Project, readStored, readTabStored, showView, writeStored, writeTabStored } from "#core";
import { LOCAL } from "../machines";

export const useProjectStore = create<{ projects: Project[] }>(() => ({ projects: [] }));

export const hasSeveralProjects = () => useProjectStore.getState().projects.length > 1;

const HOME = "home";

/** Tests for a machine's Home project, which can't be removed. */
export const isHome = ({ id, machine }: Project) => id === HOME || id === `${machine}:${HOME}`;

/** This tab's project, which it keeps over a reload. A new tab starts where this browser last was. */
const useCurrentId = create(() => ({ id: readTabStored("project", isText) ?? readStored("project", isText) ?? HOME }));
writeTabStored("project", useCurrentId.getState().id);

export function showProject(id: string): void {
  writeStored("project", id);
  writeTabStored("project", id);
  useCurrentId.setState({ id });
}

/** Shows a project's canvas, from any view. */
export function openProject(id: string): void {
  showProject(id);
  showView(CANVAS);
}

// The chosen one may have been removed. The server always has another.
function pick(projects: Project[], id: string): Project {
  return projects.find((project) => project.id === id) ?? projects[0] ?? NOT_LOADED;
}

const NOT_LOADED: Project = { id: HOME, machine: "local", name: "Home", folder: "~" };

export function currentProject(): Project {
  return pick(useProjectStore.getState().projects, useCurrentId.getState().id);
}

export function useCurrentProject(): Project {
  const { id } = useCurrentId();
  return useProjectStore(({ projects }) => pick(projects, id));
}

/** Returns the current project's machine, which launches, folders and settings apply to. */
export const currentMachine = () => currentProject().machine;

export function machineOf(node: { project: string } | undefined): string | undefined {
  return useProjectStore.getState().projects.find(({ id }) => id === node?.project)?.machine;
}

/** Returns the options for a call that has no session, node or project from which to tell its machine. */
export function onMachine(machine = currentMachine()) {
  return { params: { query: { machine } } };
}

/** The same, for a call with an id in its path. */
export function byIdOn(id: string, machine = currentMachine()) {
  return { params: { path: { id }, query: { machine } } };
}

/** Returns a project's name, with its machine unless that is the local one. */
export function projectLabel({ name, machine }: { name: string; machine: string }): string {
  return machine === LOCAL ? name : `${machine} · ${name}`;
}

/** Adds "on MACHINE" to a heading, unless the current machine is the local one. */
export function OnMachine() {
  const { machine } = useCurrentProject();
  return machine !== LOCAL && ` on ${machine}`;
}
