/** Puts a task that was saved as a draft back into the composer. */
import { api, bodyOf, byId, editDraft, shortenPath, type Task } from "#core";
import { preferencesAfterLaunch } from "../agents/choices";
import { firstPromptOn } from "../input/Attachments";
import { changeDraft, readMessageDraft } from "../input/drafts";
import { homeOf } from "../machines";
import { currentProject, showProject } from "../projects/projects";
import { projectOf } from "../tasks/tasks";
import { NO_PROMPT, openComposer, PROMPT_DRAFT, placeDraftOf, readPrompt, USUAL_PLACE } from "./launch";

const withoutNulls = <Fields extends object>(fields: Fields) =>
  Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== null)) as {
    [Name in keyof Fields]?: NonNullable<Fields[Name]>;
  };

export async function editSavedDraft(task: Task): Promise<void> {
  const { agents, files, settings, root, title } = await bodyOf(api.GET("/api/tasks/{id}/draft", byId(task.id)));
  const [held, owner] = [readPrompt(), firstPromptOn(task.machine)];
  const isEmpty = !held.prompt.trim() && readMessageDraft(owner).photos.length === 0;
  if (!isEmpty && held.replaces?.id === task.id) return openComposer({ project: held.project ?? undefined });
  if (!isEmpty) throw new Error("The composer holds another prompt. Start, save or delete that first.");

  const ids = agents.map(({ agent }) => agent);
  if (new Set(ids).size < ids.length)
    throw new Error("This draft uses one agent twice, which the composer can’t show.");

  showProject(projectOf(task));
  const preferences = agents.map(({ agent, account, ...choices }) => [
    agent,
    preferencesAfterLaunch({}, withoutNulls(choices), account ?? undefined),
  ]);
  editDraft(PROMPT_DRAFT, NO_PROMPT, {
    ...NO_PROMPT,
    prompt: task.prompt,
    project: currentProject().id,
    agents: ids,
    preferences: Object.fromEntries(preferences),
    replaces: { id: task.id, prompt: task.prompt, title },
  });
  const { branch = "", existing, ...others } = withoutNulls(settings);
  editDraft(placeDraftOf(currentProject()), USUAL_PLACE, {
    folder: shortenPath(task.cwd, homeOf(task.machine)),
    givenFolder: null,
    inWorktree: true,
    worktrees: root ? { [root]: { ...others, ...(existing ? { existing: branch } : { branch }) } } : {},
  });
  changeDraft(owner, () => ({
    photos: files.map((path) => ({ path, name: path.split("/").pop() ?? "", thumbnail: null })),
  }));
  openComposer();
}
