import { create } from "zustand";
import { api, bodyOf } from "../api/client";
import type { Agent } from "../api/types";

/** What the server's machine offers. */
interface Catalog {
  /** Null until loaded. */
  agents: Agent[] | null;
  home: string | null;
}

export const useCatalog = create<Catalog>(() => ({ agents: null, home: null }));

export async function loadCatalog(): Promise<void> {
  const [{ agents }, { home }] = await Promise.all([bodyOf(api.GET("/api/agents")), completeFolder("~")]);
  useCatalog.setState({ agents, home });
}

export function completeFolder(path: string, signal?: AbortSignal) {
  return bodyOf(api.GET("/api/folders", { params: { query: { path } }, signal }));
}

export function findAgent({ agents }: Catalog, id: string): Agent | undefined {
  return agents?.find((agent) => agent.id === id);
}

export function isShell(agent: Agent): boolean {
  return agent.capabilities.includes("shell");
}

export function isMissing(agent: Agent): boolean {
  return agent.availability === "missing";
}
