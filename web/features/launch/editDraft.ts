/** Puts a task that was saved as a draft back into the composer. */
import { api, bodyOf, byId, editDraft, shortenPath, type Task, type TaskDraft } from "#core";
import { preferencesAfterLaunch } from "../agents/choices";
import { firstPromptOn } from "../input/Attachments";
import { changeDraft } from "../input/drafts";
import { homeOf } from "../machines";
import { currentProject, showProject } from "../projects/projects";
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
    const { project } = readPrompt(task.id);
    showProject(project ?? projectOf(task));
    if (!project) fillIn(task, saved);
    editDraft(promptDraftOf(task.id), NO_PROMPT, { title: saved.title });
    useComposing.setState({ isOpen: true, edited: task.id });
  };
}

function fillIn(task: Task, { agents, files, settings, root }: TaskDraft): void {
  const preferences = agents.map(({ agent, account, ...choices }) => [
    agent,
    preferencesAfterLaunch({}, withoutNulls(choices), account ?? undefined),
  ]);
  editDraft(promptDraftOf(task.id), NO_PROMPT, {
    prompt: task.prompt,
    project: currentProject().id,
    agents: agents.map(({ agent }) => agent),
    preferences: Object.fromEntries(preferences),
  });
  const { branch = "", existing, ...others } = withoutNulls(settings);
  editDraft(placeDraftOf(currentProject(), task.id), USUAL_PLACE, {
    folder: shortenPath(task.cwd, homeOf(task.machine)),
    inWorktree: true,
    worktrees: root ? { [root]: { ...others, ...(existing ? { existing: branch } : { branch }) } } : {},
  });
  changeDraft(firstPromptOn(task.machine, task.id), () => ({
    photos: files.map((path) => ({ path, name: path.split("/").pop() ?? "", thumbnail: null })),
  }));
}
