/** The dialogs that add, edit and remove a project. */

import { AlertDialog, Dialog } from "radix-ui";
import { type SyntheticEvent, useState } from "react";
import { api, bodyOf, byId, type Project, useAction } from "../../core/api";
import { shortenPath } from "../../core/format";
import { closeDialog, Problem, TextField, useFocusReturn } from "../../core/ui";
import { closeCompletionsFirst, FolderField } from "../machines/FolderField";
import { homeOf, LOCAL } from "../machines/machines";
import { removeProject } from "./ProjectRow";
import { isHome, onMachine, showProject, useProjectStore } from "./projects";

export function ProjectDialog({ machine, project }: { machine: string; project?: Project }) {
  const [before] = useState(() => (project ? shortenPath(project.folder, homeOf(machine)) : "~/"));
  const [folder, setFolder] = useState(before);
  const [name, setName] = useState(project?.name ?? "");
  const { run, isPending, problem } = useAction();

  async function save() {
    const body = { folder: folder.trim() || "~", name: name.trim() || null };
    // A project whose folder has gone can still be renamed.
    const changes = folder === before ? { name: body.name } : body;
    if (project) await api.PATCH("/api/projects/{id}", { ...byId(project.id), body: changes });
    else showProject((await bodyOf(api.POST("/api/projects", { ...onMachine(machine), body }))).id);
    closeDialog();
  }

  function submit(event: SyntheticEvent) {
    event.preventDefault();
    run(save);
  }

  const nameField = (
    <TextField label="Name" placeholder={project?.name ?? "The folder’s name"} value={name} onChange={setName} />
  );
  return (
    <Dialog.Root open onOpenChange={closeDialog}>
      <Dialog.Overlay className="overlay" />
      <Dialog.Content
        className="dialog project-dialog popup"
        onEscapeKeyDown={closeCompletionsFirst}
        {...useFocusReturn()}
      >
        <Dialog.Title>{project ? `Edit “${project.name}”` : "Add a project"}</Dialog.Title>
        <Dialog.Description className="muted">
          A project is a folder on {machine === LOCAL ? "the server" : machine}, with a canvas of its own.
        </Dialog.Description>
        <form onSubmit={submit}>
          {project && nameField}
          <FolderField machine={machine} value={folder} onChange={setFolder} />
          {!project && nameField}
          <Problem text={problem} />
          <footer>
            {project && !isHome(project) && (
              <button type="button" className="button aside" onClick={() => removeProject(project)}>
                Remove…
              </button>
            )}
            <Dialog.Close className="button">Cancel</Dialog.Close>
            <button type="submit" className="button primary">
              {isPending ? "Saving…" : project ? "Save" : "Add project"}
            </button>
          </footer>
        </form>
      </Dialog.Content>
    </Dialog.Root>
  );
}

export function RemoveProjectDialog({ project }: { project: Project }) {
  const home = useProjectStore(({ projects }) => projects.find(({ machine }) => machine === project.machine));
  const { run, isPending, problem } = useAction();
  const remove = () => api.DELETE("/api/projects/{id}", byId(project.id)).then(closeDialog);
  return (
    <AlertDialog.Root open onOpenChange={closeDialog}>
      <AlertDialog.Overlay className="overlay" />
      <AlertDialog.Content className="dialog popup" {...useFocusReturn()}>
        <AlertDialog.Title>Remove the project “{project.name}”?</AlertDialog.Title>
        <AlertDialog.Description>
          Anything on its canvas moves to {home?.name}, and its sessions keep running. No file is touched.
        </AlertDialog.Description>
        <Problem text={problem} />
        <footer>
          <AlertDialog.Cancel className="button">Keep it</AlertDialog.Cancel>
          <button type="button" className="button destructive" onClick={() => run(remove)}>
            {isPending ? "Removing…" : "Remove project"}
          </button>
        </footer>
      </AlertDialog.Content>
    </AlertDialog.Root>
  );
}
