/** Starts sessions, and holds the state of the launch dialog. */
import { create } from "zustand";
import {
  ApiError,
  api,
  bodyOf,
  isText,
  type LaunchRequest,
  type Project,
  readStored,
  type Session,
  shortenPath,
  type WorktreeChoices,
  writeStored,
} from "#core";
import { startNode } from "#core/ui";
import { refreshCatalog } from "../agents/catalog";
import { homeOf, LOCAL } from "../machines";
import { currentProject, isHome } from "../projects/projects";

const STALE = 412;

interface LaunchDefaults {
  folder?: string;
  inWorktree?: boolean;
}

export const useLaunchDialog = create(() => ({ open: false, start: {} as LaunchDefaults }));

export function openLaunchDialog(start: LaunchDefaults = {}): void {
  useLaunchDialog.setState({ open: true, start });
}

export function closeLaunchDialog(): void {
  useLaunchDialog.setState({ open: false, start: {} });
}

const folderKey = (machine: string) => (machine === LOCAL ? "folder" : `folder.${machine}`);

/** Returns a project's folder or, in Home, the last one used. */
export function defaultFolder(project: Project): string {
  const { machine, folder } = project;
  return isHome(project) ? (readStored(folderKey(machine), isText) ?? "~") : shortenPath(folder, homeOf(machine));
}

export const lastAgent = () => readStored("agent", isText);

export const folderOrHome = (typed: string) => typed.trim() || "~";

/** Starts a session and goes to it. */
export function launch(request: LaunchRequest, worktree?: WorktreeChoices): Promise<void> {
  return startNode(() => openSession(request, worktree));
}

/** Starts a session, and returns its id. Call it within `startNode`. */
export async function openSession(request: LaunchRequest, worktree?: WorktreeChoices): Promise<string> {
  const body = { project: currentProject().id, ...request };
  const call = worktree
    ? api.POST("/api/worktrees", { body: { ...body, worktree } })
    : api.POST("/api/sessions", { body });
  const session = await bodyOf<Session>(call).catch(explainStale);
  writeStored("agent", body.agent);
  writeStored(folderKey(session.machine), body.cwd);
  return session.id;
}

async function explainStale(error: unknown): Promise<never> {
  if (!(error instanceof ApiError && error.status === STALE)) throw error;
  await refreshCatalog();
  throw new Error("This agent’s set-up has just changed, so nothing was started. Check the choices, and start again.");
}
