import { useState } from "react";
import { create } from "zustand";
import { api, bodyOf } from "../api/client";
import { messageOf } from "../api/failure";
import { goToSession } from "../sessions/focus";
import { isText, recall, remember } from "../ui/storage";

export const useLaunchDialog = create(() => ({ open: false }));

export function setLaunchDialogOpen(open: boolean): void {
  useLaunchDialog.setState({ open });
}

export const lastFolder = () => recall("folder", isText) ?? "~";
export const lastAgent = () => recall("agent", isText);

/** Starts a session and goes to it, with the progress and the failure for a form to show. */
export function useLaunch() {
  const [isPending, setPending] = useState(false);
  const [problem, setProblem] = useState<string | null>(null);

  async function launch(agent: string, folder: string) {
    const cwd = folder.trim() || "~";
    setPending(true);
    setProblem(null);
    try {
      const session = await bodyOf(api.POST("/api/sessions", { body: { agent, cwd } }));
      remember("agent", agent);
      remember("folder", cwd);
      setLaunchDialogOpen(false);
      goToSession(session.id);
    } catch (error) {
      setProblem(messageOf(error));
    } finally {
      setPending(false);
    }
  }

  return { launch, isPending, problem };
}
