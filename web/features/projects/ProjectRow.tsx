/** A project's row in the session list, and the functions that open the project dialogs. */

import { Folder, Pencil, Plus } from "lucide-react";
import { memo } from "react";
import type { Project } from "../../core/api";
import { IconButton, showDialog } from "../../core/ui";
import { LOCAL } from "../machines/machines";
import { currentMachine, projectLabel, showProject, useCurrentProject } from "./projects";

export function ProjectsHeading() {
  return (
    <div className="projects-heading">
      <h2>Projects</h2>
      <IconButton icon={Plus} label="Add project" onClick={() => addProject(LOCAL)} />
    </div>
  );
}

/** `urgent` counts its sessions that need you. */
export const ProjectRow = memo(function ProjectRow({ project, urgent }: { project: Project; urgent: number }) {
  const { id, name, folder } = project;
  const isCurrent = useCurrentProject().id === id;
  return (
    <div className="project-row">
      <button type="button" className="project" title={folder} aria-current={isCurrent} onClick={() => showProject(id)}>
        <Folder size={15} />
        <span className="truncate">{name}</span>
        {urgent > 0 && (
          <span className="count" role="img" aria-label={`${urgent} ${urgent > 1 ? "need" : "needs"} you`}>
            {urgent}
          </span>
        )}
      </button>
      <IconButton icon={Pencil} label={`Edit project ${projectLabel(project)}`} onClick={() => editProject(project)} />
    </div>
  );
});

export function addProject(machine = currentMachine()): void {
  showDialog(import("./ProjectDialog").then(({ ProjectDialog }) => <ProjectDialog machine={machine} />));
}

export function editProject(project: Project): void {
  showDialog(
    import("./ProjectDialog").then(({ ProjectDialog }) => (
      <ProjectDialog machine={project.machine} project={project} />
    )),
  );
}

export function removeProject(project: Project): void {
  showDialog(import("./ProjectDialog").then(({ RemoveProjectDialog }) => <RemoveProjectDialog project={project} />));
}

export function switchProject(): void {
  showDialog(import("./ProjectPicker").then(({ SwitchProjectDialog }) => <SwitchProjectDialog />));
}
