import { create } from "zustand";
import { api, bodyOf } from "../api/client";
import { Refusal } from "../api/failure";
import type { LaunchRequest } from "../api/types";
import { goToSession } from "../sessions/focus";
import { isText, recall, remember } from "../ui/storage";
import { refreshCatalog } from "./catalog";
import { isWishes, type Wishes } from "./choices";

const STALE = 412;

export const useLaunchDialog = create(() => ({ open: false }));

export function setLaunchDialogOpen(open: boolean): void {
  useLaunchDialog.setState({ open });
}

export const lastFolder = () => recall("folder", isText) ?? "~";
export const lastAgent = () => recall("agent", isText);
export const lastWishes = (agent: string) => recall(`choices.${agent}`, isWishes) ?? {};
export const rememberWishes = (agent: string, wishes: Wishes) => remember(`choices.${agent}`, wishes);

export const folderOrHome = (typed: string) => typed.trim() || "~";

/** Starts a session and goes to it. */
export async function launch(body: LaunchRequest): Promise<void> {
  const session = await bodyOf(api.POST("/api/sessions", { body })).catch(explainStale);
  remember("agent", body.agent);
  remember("folder", body.cwd);
  setLaunchDialogOpen(false);
  goToSession(session.id);
}

async function explainStale(error: unknown): Promise<never> {
  if (!(error instanceof Refusal && error.status === STALE)) throw error;
  await refreshCatalog();
  throw new Error("This agent’s set-up has just changed, so nothing was started. Check the choices, and start again.");
}
