/** Puts a task that was saved as a draft back into the composer. */
import { api, bodyOf, byId, editDraft, readDraft, shortenPath, type Task, type TaskDraft } from "#core";
import { preferencesAfterLaunch } from "../agents/choices";
import { firstPromptOn } from "../input/Attachments";
import { changeDraft } from "../input/drafts";
import { homeOf } from "../machines";
import { currentProject, showProject, useProjectStore } from "../projects/projects";
import { projectOf } from "../tasks/tasks";
import { NO_PROMPT, placeDraftOf, promptDraftOf, readPrompt, USUAL_PLACE, useComposing } from "./launch";

const withoutNulls = <Fields extends object>(fields: Fields) =>
  Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== null)) as {
    [Name in keyof Fields]?: NonNullable<Fields[Name]>;
  };

/** Loads a draft, and returns the function that opens it in the composer, with the changes of an unfinished edit. */
export async function loadSavedDraft(task: Task): Promise<() => void> {
  const saved = await bodyOf(api.GET("/api/tasks/{id}/draft", byId(task.id)));
  if (new Set(saved.agents.map(({ agent }) => agent)).size < saved.agents.length)
    throw new Error("This draft uses one agent twice, which the composer can’t show.");

  return () => {
    if (!readPrompt(task.id).isEdit) fillInPrompt(task, saved);
    const chosen = useProjectStore.getState().projects.find(({ id }) => id === readPrompt(task.id).project);
    const hasPlace = chosen && readDraft(placeDraftOf(chosen, task.id), USUAL_PLACE).inWorktree !== null;
    showProject(hasPlace ? chosen.id : projectOf(task));
    if (!hasPlace) fillInPlace(task, saved);
    editDraft(promptDraftOf(task.id), NO_PROMPT, { title: saved.title, project: currentProject().id });
    useComposing.setState({ isOpen: true, edited: task.id });
  };
}

function fillInPrompt(task: Task, { agents, files }: TaskDraft): void {
  const preferences = agents.map(({ agent, account, ...choices }) => [
    agent,
    preferencesAfterLaunch({}, withoutNulls(choices), account ?? undefined),
  ]);
  editDraft(promptDraftOf(task.id), NO_PROMPT, {
    prompt: task.prompt,
    project: null,
    isEdit: true,
    agents: agents.map(({ agent }) => agent),
    preferences: Object.fromEntries(preferences),
  });
  changeDraft(firstPromptOn(task.machine, task.id), () => ({
    photos: files.map((path) => ({ path, name: path.split("/").pop() ?? "", thumbnail: null })),
  }));
}

function fillInPlace(task: Task, { settings, root }: TaskDraft): void {
  const { branch = "", existing, ...others } = withoutNulls(settings);
  editDraft(placeDraftOf(currentProject(), task.id), USUAL_PLACE, {
    folder: shortenPath(task.cwd, homeOf(task.machine)),
    inWorktree: true,
    worktrees: root ? { [root]: { ...others, ...(existing ? { existing: branch } : { branch }) } } : {},
  });
}
