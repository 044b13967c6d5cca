import { create } from "zustand";
import type { ServerMessage, Session } from "../api/types";
import { showError } from "../ui/notices";
import { applyMessage, type Workspace } from "./workspace";

export const useWorkspace = create<Workspace>(() => ({ sessions: {}, placements: {} }));

export function useSession(id: string | null): Session | undefined {
  return useWorkspace(({ sessions }) => (id === null ? undefined : sessions[id]));
}

export function useHasSessions(): boolean {
  return useWorkspace(({ sessions }) => Object.keys(sessions).length > 0);
}

export function receive(message: ServerMessage): void {
  if (message.type === "error") showError(message.message);
  else useWorkspace.setState((workspace) => applyMessage(workspace, message));
}
