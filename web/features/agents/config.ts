/** Reads and changes the agents in the server's config file. */
import { useQuery } from "@tanstack/react-query";
import { type AgentEntry, api, bodyOf, type Config } from "#core";
import { byIdOn, onMachine } from "../projects/projects";
import { refreshCatalog } from "./catalog";

/** An agent as the config file has it. A built-in one that the file doesn't mention has an empty entry. */
export interface ConfiguredAgent {
  id: string;
  label: string;
  entry: AgentEntry;
  builtIn?: Config["built_ins"][number];
}

export function useConfig(machine: string) {
  return useQuery({
    queryKey: ["agents", machine, "config"],
    queryFn: ({ signal }) => bodyOf(api.GET("/api/config", { ...onMachine(machine), signal })),
  });
}

export function configuredAgents({ agents, defaults, built_ins }: Config): ConfiguredAgent[] {
  const custom = Object.entries(agents).map(([id, entry]) => ({ id, label: entry.label ?? id, entry }));
  const builtIn = built_ins.map((builtIn) => {
    const entry = defaults[builtIn.id] ?? {};
    return { id: builtIn.id, label: entry.label ?? builtIn.label, entry, builtIn };
  });
  return [...custom, ...builtIn];
}

/** Changes an agent's entry. A PUT replaces all of it, so the change is merged into the file's current entry. */
export async function changeAgent(id: string, isBuiltIn: boolean, change: AgentEntry): Promise<void> {
  const { agents, defaults } = await bodyOf(api.GET("/api/config", onMachine()));
  if (isBuiltIn) await api.PUT("/api/config/defaults/{id}", { ...byIdOn(id), body: { ...defaults[id], ...change } });
  else await api.PUT("/api/config/agents/{id}", { ...byIdOn(id), body: { ...agents[id], ...change } });
  await refreshCatalog();
}
