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

export const placeDraftOf = ({ id }: Project) => `launch.${id}`;

/** What goes with the prompt, whichever project it is for. A null is left to what was last used. */
export interface PromptDraft {
  prompt: string;
  /** The project that was chosen when it was written. */
  project: string | null;
  agents: string[] | null;
  preferences: Record<string, Preferences>;
  /** The saved draft that this is an edit of, with its prompt and any title that its user gave it. */
  replaces: { id: string; prompt: string; title: string | null } | null;
  /** A request that may have arrived. A retry with the same content reuses its key. */
  tried: { key: string; content: string } | null;
}

export const PROMPT_DRAFT = "launch";
export const NO_PROMPT: PromptDraft = {
  prompt: "",
  project: null,
  agents: null,
  preferences: {},
  replaces: null,
  tried: null,
};

export const readPrompt = () => readDraft(PROMPT_DRAFT, NO_PROMPT);

export const useIsComposing = create(() => false);

/** Puts a kept prompt's place back, if the composer was opened for another and the prompt was left as it was. */
let restorePlace: (() => void) | null = null;

export function openComposer(given: { project?: string; folder?: string; inWorktree?: boolean } = {}): void {
  if (given.project) showProject(given.project);
  const name = placeDraftOf(currentProject());
  const [{ prompt }, before] = [readPrompt(), readDraft(name, USUAL_PLACE)];
  const edit = (changes: Partial<PlaceDraft>) => editDraft(name, USUAL_PLACE, changes);
  if (given.folder) edit({ folder: null, givenFolder: given.folder, inWorktree: false });
  if (given.inWorktree) edit({ givenFolder: null, inWorktree: true });
  restorePlace = given.folder && prompt.trim() ? () => readPrompt().prompt === prompt && edit(before) : null;
  useIsComposing.setState(true);
}

export const leaveGivenFolder = () => restorePlace?.();

export function closeComposer(): void {
  useIsComposing.setState(false);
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
export async function addTask(request: TaskRequest): Promise<Task> {
  const { tried } = readPrompt();
  // The catalog's revisions change with a restart, and an edit of the prompt drops the key.
  const content = JSON.stringify(request, (name, value) =>
    name === "revision" || name === "prompt" ? undefined : value,
  );
  const key = tried?.content === content ? tried.key : randomId();
  editDraft(PROMPT_DRAFT, NO_PROMPT, { tried: { key, content } });
  const task = await bodyOf(api.POST("/api/tasks", { body: { ...request, key } })).catch(explainStale);
  if (readPrompt().tried?.key === key) editDraft(PROMPT_DRAFT, NO_PROMPT, { tried: null });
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
