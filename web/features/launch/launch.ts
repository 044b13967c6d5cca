/** Starts sessions and tasks, remembers the choices that they were started with, and opens the composer. */
import { create } from "zustand";
import {
  ApiError,
  api,
  bodyOf,
  editDraft,
  isText,
  type LaunchRequest,
  type Project,
  randomId,
  readDraft,
  readStored,
  shortenPath,
  type Task,
  type TaskRequest,
  writeStored,
} from "#core";
import { startNode } from "#core/ui";
import { refreshCatalog } from "../agents/catalog";
import type { Preferences } from "../agents/choices";
import { homeOf, LOCAL } from "../machines";
import { currentProject, isHome, showProject } from "../projects/projects";

const STALE = 412;

export interface WorktreeDraft {
  /** Empty to use the suggested name. */
  branch: string;
  base: string;
  /** The branch to work on in place of a new one. It is null for a new one, and empty until it is chosen. */
  existing: string | null;
  location: string;
  copies: string[];
  set_up: string;
}

/** Where the composer starts things in one project. A null is left to what was last used. */
export interface PlaceDraft {
  folder: string | null;
  /** The folder that the composer was opened for. */
  givenFolder: string | null;
  inWorktree: boolean | null;
  /** By checkout, so that one repository's set-up command never runs in another. */
  worktrees: Record<string, Partial<WorktreeDraft>>;
}

export const USUAL_PLACE: PlaceDraft = { folder: null, givenFolder: null, inWorktree: null, worktrees: {} };

/** The edit of a saved draft has its own fields, so that nothing of it reaches a new task. */
export const promptDraftOf = (edited: string | null) => (edited ? `edit.${edited}` : "launch");

export const placeDraftOf = ({ id }: Project, edited: string | null) => `${promptDraftOf(edited)}.${id}`;

/** What goes with the prompt, whichever project it is for. A null is left to what was last used. */
export interface PromptDraft {
  prompt: string;
  /** The project that was chosen when it was written. */
  project: string | null;
  agents: string[] | null;
  preferences: Record<string, Preferences>;
  /** It has been filled in from a saved draft. */
  isEdit: boolean;
  /** The title that its user gave the saved draft that this is an edit of. */
  title: string | null;
  /** A request that may have arrived. A retry with the same content reuses its key. */
  tried: { key: string; content: string } | null;
}

export const NO_PROMPT: PromptDraft = {
  prompt: "",
  project: null,
  agents: null,
  preferences: {},
  isEdit: false,
  title: null,
  tried: null,
};

export const readPrompt = (edited: string | null) => readDraft(promptDraftOf(edited), NO_PROMPT);

/** Whether the composer is open, and the id of the saved draft that it was last opened to edit. */
export const useComposing = create<{ isOpen: boolean; edited: string | null }>(() => ({ isOpen: false, edited: null }));

/** Puts a kept prompt's place back, if the composer was opened for another and the prompt was left as it was. */
let restorePlace: (() => void) | null = null;

export function openComposer(given: { project?: string; folder?: string; inWorktree?: boolean } = {}): void {
  if (given.project) showProject(given.project);
  const name = placeDraftOf(currentProject(), null);
  const [{ prompt }, before] = [readPrompt(null), readDraft(name, USUAL_PLACE)];
  const edit = (changes: Partial<PlaceDraft>) => editDraft(name, USUAL_PLACE, changes);
  if (given.folder) edit({ folder: null, givenFolder: given.folder, inWorktree: false });
  if (given.inWorktree) edit({ givenFolder: null, inWorktree: true });
  restorePlace = given.folder && prompt.trim() ? () => readPrompt(null).prompt === prompt && edit(before) : null;
  useComposing.setState({ isOpen: true, edited: null });
}

export const leaveGivenFolder = () => restorePlace?.();

export function closeComposer(): void {
  useComposing.setState({ isOpen: false });
}

const folderKey = (machine: string) => (machine === LOCAL ? "folder" : `folder.${machine}`);

/** Returns a project's folder or, in Home, the last one used. */
export function defaultFolder(project: Project): string {
  const { machine, folder } = project;
  return isHome(project) ? (readStored(folderKey(machine), isText) ?? "~") : shortenPath(folder, homeOf(machine));
}

export const folderOrHome = (typed: string) => typed.trim() || "~";

/** Returns the agent that was last started, and those that last got a prompt from the composer. */
export function lastAgents(): { started: string | undefined; prompted: string[] } {
  return { started: readStored("agent", isText), prompted: readStored("agents", Array.isArray) ?? [] };
}

export const rememberPrompted = (agents: string[]) => writeStored("agents", agents);

export const lastUsedWorktree = ({ id }: Project) => readStored(`worktree.${id}`, isText) === "yes";

export const rememberWorktree = ({ id }: Project, isUsed: boolean) =>
  writeStored(`worktree.${id}`, isUsed ? "yes" : "no");

/** Starts a session and goes to it. */
export function launch(request: LaunchRequest): Promise<void> {
  return startNode(() => openSession(request));
}

/** Starts a session, and returns its id. Call it within `startNode`. */
export async function openSession(request: LaunchRequest): Promise<string> {
  const body = { project: currentProject().id, ...request };
  const session = await bodyOf(api.POST("/api/sessions", { body })).catch(explainStale);
  return session.id;
}

/** Adds the composer's task. If the reply is lost, trying again adds no second one. */
export async function addTask(request: TaskRequest, edited: string | null): Promise<Task> {
  const { tried } = readPrompt(edited);
  // The catalog's revisions change with a restart, and an edit of the prompt drops the key.
  const content = JSON.stringify(request, (name, value) =>
    name === "revision" || name === "prompt" ? undefined : value,
  );
  const key = tried?.content === content ? tried.key : randomId();
  editDraft(promptDraftOf(edited), NO_PROMPT, { tried: { key, content } });
  const task = await bodyOf(api.POST("/api/tasks", { body: { ...request, key } })).catch(explainStale);
  if (readPrompt(edited).tried?.key === key) editDraft(promptDraftOf(edited), NO_PROMPT, { tried: null });
  return task;
}

/** Makes an agent and a folder the ones that are offered next. */
export function rememberLaunch({ machine }: Project, agent: string, folder: string | null): void {
  writeStored("agent", agent);
  if (folder) writeStored(folderKey(machine), folder);
}

async function explainStale(error: unknown): Promise<never> {
  if (!(error instanceof ApiError && error.status === STALE)) throw error;
  await refreshCatalog();
  throw new Error("This agent’s set-up has just changed, so nothing was started. Check the choices, and start again.");
}
