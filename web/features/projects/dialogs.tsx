/** The dialogs that add, edit, remove and pick a project. */
import { Command } from "cmdk";
import { Folder } from "lucide-react";
import { Dialog } from "radix-ui";
import { useState } from "react";
import { api, bodyOf, byId, type Project, shortenPath, useAction, useDraft } from "#core";
import { AlertFrame, Button, ConfirmContent, closeDialog, Form, Modal, Problem, TextField } from "#core/ui";
import { homeOf, LOCAL } from "../machines";
import { closeCompletionsFirst, FolderField } from "../machines/FolderField";
import { addProject, removeProject } from "./index";
import { currentProject, isHome, onMachine, openProject, projectLabel, useProjectStore } from "./projects";

export function ProjectDialog({ machine, project }: { machine: string; project?: Project }) {
  const [before] = useState(() => (project ? shortenPath(project.folder, homeOf(machine)) : "~/"));
  const initial = { folder: before, name: project?.name ?? "" };
  const [{ folder, name }, edit, discard] = useDraft(`project.${machine}.${project?.id ?? ""}`, initial);
  const { run, isPending, problem } = useAction();

  async function save() {
    const body = { folder: folder.trim() || "~", name: name.trim() || null };
    // A project whose folder has gone can still be renamed.
    const changes = folder === before ? { name: body.name } : body;
    if (project) await api.PATCH("/api/projects/{id}", { ...byId(project.id), body: changes });
    else openProject((await bodyOf(api.POST("/api/projects", { ...onMachine(machine), body }))).id);
    discard();
    closeDialog();
  }

  const nameField = (
    <TextField
      label="Name"
      placeholder={project?.name ?? "The folder’s name"}
      value={name}
      onChange={(name) => edit({ name })}
    />
  );
  return (
    <Modal
      title={project ? `Edit “${project.name}”` : "Add a project"}
      description={`A project is a folder on ${machine === LOCAL ? "the server" : machine}, with a canvas of its own.`}
      className="project-dialog"
      onEscapeKeyDown={closeCompletionsFirst}
    >
      <Form onSubmit={() => run(save)}>
        {project && nameField}
        <FolderField machine={machine} value={folder} onChange={(folder) => edit({ folder })} />
        {!project && nameField}
        <Problem text={problem} />
        <footer>
          {project && !isHome(project) && (
            <Button variant="aside" onClick={() => removeProject(project)}>
              Remove…
            </Button>
          )}
          <Dialog.Close className="button" onClick={discard}>
            Cancel
          </Dialog.Close>
          <Button type="submit" variant="primary">
            {isPending ? "Saving…" : project ? "Save" : "Add project"}
          </Button>
        </footer>
      </Form>
    </Modal>
  );
}

export function RemoveProjectDialog({ project }: { project: Project }) {
  const home = useProjectStore(({ projects }) => projects.find(({ machine }) => machine === project.machine));

  async function remove() {
    const wasShown = currentProject().id === project.id;
    await api.DELETE("/api/projects/{id}", byId(project.id));
    // Its own machine's Home has its nodes, and is where Undo finds this step.
    if (home && wasShown) openProject(home.id);
    closeDialog();
  }

  return (
    <AlertFrame>
      <ConfirmContent
        question={`Remove the project “${project.name}”?`}
        warning={`Anything on its canvas moves to ${home?.name}, and its sessions keep running. No file is touched.`}
        verb="Remove project"
        progress="Removing…"
        onConfirm={remove}
      />
    </AlertFrame>
  );
}

export function SwitchProjectDialog() {
  return (
    <ProjectPicker
      title="Switch project"
      isOffered={({ id }) => id !== currentProject().id}
      onPick={({ id }) => openProject(id)}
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
    <Modal title={title}>
      {projects.length === 0 ? (
        <p className="muted">There is no other project yet.</p>
      ) : (
        <Command className="project-picker stack" label="Project" filter={contains} loop>
          <div className="field">
            <Command.Input placeholder="Name or folder" />
          </div>
          <Command.List label="Projects">
            {projects.map((project) => {
              const folder = shortenPath(project.folder, homeOf(project.machine));
              return (
                <Command.Item
                  key={project.id}
                  className="line"
                  value={project.id}
                  keywords={[projectLabel(project), folder]}
                  onSelect={() => pick(project)}
                >
                  <Folder size={15} className="muted" />
                  <span className="truncate">{projectLabel(project)}</span>
                  <span className="folder hint truncate">{folder}</span>
                </Command.Item>
              );
            })}
          </Command.List>
          <Command.Empty className="muted">No project matches.</Command.Empty>
        </Command>
      )}
      <footer>
        <Dialog.Close className="button">Cancel</Dialog.Close>
        <Button onClick={() => addProject()}>Add project</Button>
      </footer>
    </Modal>
  );
}
