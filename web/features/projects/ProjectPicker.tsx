/** A dialog that picks a project by name or folder. */

import { Command } from "cmdk";
import { Folder } from "lucide-react";
import { Dialog } from "radix-ui";
import type { Project } from "../../core/api";
import { shortenPath } from "../../core/format";
import { closeDialog, useFocusReturn } from "../../core/ui";
import { homeOf } from "../machines/machines";
import { addProject } from "./ProjectRow";
import { currentProject, projectLabel, showProject, useProjectStore } from "./projects";

export function SwitchProjectDialog() {
  return (
    <ProjectPicker
      title="Switch project"
      isOffered={({ id }) => id !== currentProject().id}
      onPick={({ id }) => showProject(id)}
    />
  );
}

interface Props {
  title: string;
  isOffered(project: Project): boolean;
  onPick(project: Project): void;
}

export function ProjectPicker({ title, isOffered, onPick }: Props) {
  const projects = useProjectStore().projects.filter(isOffered);
  const contains = (_: string, typed: string, words: string[] = []) =>
    Number(words.join(" ").toLowerCase().includes(typed.trim().toLowerCase()));

  function pick(project: Project) {
    closeDialog();
    onPick(project);
  }

  return (
    <Dialog.Root open onOpenChange={closeDialog}>
      <Dialog.Overlay className="overlay" />
      <Dialog.Content className="dialog popup" aria-describedby={undefined} {...useFocusReturn()}>
        <Dialog.Title>{title}</Dialog.Title>
        {projects.length === 0 ? (
          <p className="muted">There is no other project yet.</p>
        ) : (
          <Command className="project-picker" label="Project" filter={contains} loop>
            <div className="field">
              <Command.Input placeholder="Name or folder" />
            </div>
            <Command.List label="Projects">
              {projects.map((project) => {
                const folder = shortenPath(project.folder, homeOf(project.machine));
                return (
                  <Command.Item
                    key={project.id}
                    value={project.id}
                    keywords={[projectLabel(project), folder]}
                    onSelect={() => pick(project)}
                  >
                    <Folder size={15} className="muted" />
                    <span className="truncate">{projectLabel(project)}</span>
                    <span className="folder truncate">{folder}</span>
                  </Command.Item>
                );
              })}
            </Command.List>
            <Command.Empty className="muted">No project matches.</Command.Empty>
          </Command>
        )}
        <footer>
          <Dialog.Close className="button">Cancel</Dialog.Close>
          <button type="button" className="button" onClick={() => addProject()}>
            Add project
          </button>
        </footer>
      </Dialog.Content>
    </Dialog.Root>
  );
}
