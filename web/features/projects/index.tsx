/** The projects feature: adding, editing, removing and switching projects. */
import "./projects.css";
import { Folder, Pencil, Plus, X } from "lucide-react";
import type { Project } from "../../core/api";
import { shortenPath } from "../../core/format";
import { type Command, commands, connectionBanners, dynamicCommands, type Feature } from "../../core/registries";
import { MachineBanner } from "../machines/MachineStatus";
import { homeOf } from "../machines/machines";
import { addProject, editProject, removeProject, switchProject } from "./ProjectRow";
import {
  currentProject,
  hasSeveralProjects,
  isHome,
  projectLabel,
  showProject,
  useCurrentProject,
  useProjectStore,
} from "./projects";

const section = "Project";

function step(by: number): void {
  const { projects } = useProjectStore.getState();
  const next = projects.at((projects.indexOf(currentProject()) + by) % projects.length);
  if (next) showProject(next.id);
}

function goToProjectCommands(): Command[] {
  const others = useProjectStore.getState().projects.filter(({ id }) => id !== currentProject().id);
  return others.map((project) => ({
    title: `Go to project ${projectLabel(project)}`,
    icon: Folder,
    section,
    keywords: `switch ${project.folder}`,
    detail: shortenPath(project.folder, homeOf(project.machine)),
    run: () => showProject(project.id),
  }));
}

const setProjects = ({ projects }: { projects: Project[] }) => useProjectStore.setState({ projects });

export default {
  registers: [
    connectionBanners.item(() => <MachineBanner id={useCurrentProject().machine} />),
    dynamicCommands.entries({ list: goToProjectCommands, order: -1 }),
    commands.entries(
      { title: "Switch project…", icon: Folder, section, keys: "p", isOffered: hasSeveralProjects, run: switchProject },
      { title: "Next project", icon: Folder, section, keys: "]", isOffered: hasSeveralProjects, run: () => step(1) },
      {
        title: "Previous project",
        icon: Folder,
        section,
        keys: "[",
        isOffered: hasSeveralProjects,
        run: () => step(-1),
      },
      { title: "Add project…", icon: Plus, section, keywords: "new folder", run: () => addProject() },
      {
        title: "Edit project…",
        icon: Pencil,
        section,
        keywords: "rename folder",
        run: () => editProject(currentProject()),
      },
      {
        title: "Remove project…",
        icon: X,
        section,
        isOffered: () => !isHome(currentProject()),
        run: () => removeProject(currentProject()),
      },
    ),
  ],
  onMessage: { hello: setProjects, projects: setProjects },
} satisfies Feature;
