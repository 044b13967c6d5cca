/** The projects feature: adding, editing, removing and switching projects. */
import "./projects.css";
import { Folder, Pencil, Plus, X } from "lucide-react";
import {
  CANVAS,
  type Command,
  commands,
  connectionBanners,
  dynamicCommands,
  type Feature,
  type Project,
  shortenPath,
} from "#core";
import { showDialog } from "#core/ui";
import { homeOf } from "../machines";
import { MachineBanner } from "../machines/MachineStatus";
import {
  currentMachine,
  currentProject,
  hasSeveralProjects,
  isHome,
  openProject,
  projectLabel,
  useCurrentProject,
  useProjectStore,
} from "./projects";

export function addProject(machine = currentMachine()): void {
  showDialog(import("./dialogs").then(({ ProjectDialog }) => <ProjectDialog machine={machine} />));
}

export function editProject(project = currentProject()): void {
  showDialog(
    import("./dialogs").then(({ ProjectDialog }) => <ProjectDialog machine={project.machine} project={project} />),
  );
}

export function removeProject(project = currentProject()): void {
  showDialog(import("./dialogs").then(({ RemoveProjectDialog }) => <RemoveProjectDialog project={project} />));
}

function switchProject(): void {
  showDialog(import("./dialogs").then(({ SwitchProjectDialog }) => <SwitchProjectDialog />));
}

const section = "Project";
const SWITCH = { icon: Folder, section, isOffered: hasSeveralProjects, view: CANVAS };

function step(by: number): void {
  const { projects } = useProjectStore.getState();
  const next = projects.at((projects.indexOf(currentProject()) + by) % projects.length);
  if (next) openProject(next.id);
}

function goToProjectCommands(): Command[] {
  const others = useProjectStore.getState().projects.filter(({ id }) => id !== currentProject().id);
  return others.map((project) => ({
    title: `Go to project ${projectLabel(project)}`,
    icon: Folder,
    section,
    keywords: `switch ${project.folder}`,
    detail: shortenPath(project.folder, homeOf(project.machine)),
    run: () => openProject(project.id),
  }));
}

const setProjects = ({ projects }: { projects: Project[] }) => useProjectStore.setState({ projects });

export default {
  registers: [
    connectionBanners.item(() => <MachineBanner id={useCurrentProject().machine} />),
    dynamicCommands.entries({ list: goToProjectCommands, order: -1 }),
    commands.entries(
      { ...SWITCH, title: "Switch project…", keys: "p", run: switchProject },
      { ...SWITCH, title: "Next project", keys: "]", run: () => step(1) },
      { ...SWITCH, title: "Previous project", keys: "[", run: () => step(-1) },
      { title: "Add project…", icon: Plus, section, keywords: "new folder", run: () => addProject() },
      { title: "Edit project…", icon: Pencil, section, keywords: "rename folder", run: editProject },
      { title: "Remove project…", icon: X, section, isOffered: () => !isHome(currentProject()), run: removeProject },
    ),
  ],
  onMessage: { hello: setProjects, projects: setProjects },
} satisfies Feature;
