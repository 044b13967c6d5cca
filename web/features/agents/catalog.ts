/** Each machine's catalog: the agents, accounts and presets that it can launch. */

import { useEffect } from "react";
import { type Account, type Agent, ApiError, api, bodyOf, type Preset, refetch, syncedQuery } from "../../core/api";
import { hasModule } from "../../core/store";
import { showApiError } from "../../core/ui";
import { LOCAL, loadHome, useMachineStore } from "../machines/machines";
import { currentMachine, onMachine, useCurrentProject } from "../projects/projects";

/** What one machine offers. */
interface Catalog {
  /** Null until loaded. */
  agents: Agent[] | null;
  accounts: Account[];
  presets: Preset[];
  configError: string | null;
}

const NOT_LOADED: Catalog = { agents: null, accounts: [], presets: [], configError: null };
const catalogQuery = (machine: string) => syncedQuery(["catalog", machine], NOT_LOADED, () => load(machine));

export function catalogOf(machine = currentMachine()): Catalog {
  return catalogQuery(machine).get();
}

/** Selects from a machine's catalog, by default the current machine's. */
export function useCatalog<Part>(select: (catalog: Catalog) => Part, machine?: string): Part {
  const current = useCurrentProject().machine;
  return catalogQuery(machine ?? current).use(select);
}

/** Reloads the catalog when the component mounts, since the user may just have installed an agent. */
export function useFreshCatalog(): void {
  useEffect(() => void refreshCatalog(), []);
}

export function refreshCatalog(): Promise<void> {
  return refreshCatalogOf(currentMachine());
}

export function refreshCatalogs(): void {
  const online = useMachineStore.getState().machines.filter(({ state }) => state === "online");
  for (const machine of [LOCAL, ...online.map(({ id }) => id)]) refreshCatalogOf(machine);
}

/** Reloads a catalog, and the queries under `["agents", machine]`, which change along with it. It never rejects. */
export async function refreshCatalogOf(machine: string): Promise<void> {
  await Promise.all([catalogQuery(machine).reload().catch(showApiError), refetch("agents", machine)]);
}

/** A request that a dead link swallows would hold up every later load. */
const LOAD_TIMEOUT_MS = 15_000;

async function load(machine: string): Promise<Catalog> {
  const options = { ...onMachine(machine), signal: AbortSignal.timeout(LOAD_TIMEOUT_MS) };
  const [{ agents, config_error: configError }, { accounts }, { presets }] = await Promise.all([
    bodyOf(api.GET("/api/agents", options)),
    bodyOf(api.GET("/api/accounts", options)),
    hasModule("presets") ? bodyOf(api.GET("/api/presets", options)).catch(noneIfDisabled) : { presets: [] },
    // A launch form abbreviates its folder once, as soon as it has agents.
    loadHome(machine),
  ]);
  return { agents, accounts, presets, configError };
}

/** Another machine has its own config. */
function noneIfDisabled(error: unknown): { presets: Preset[] } {
  if (error instanceof ApiError && error.code === "not_found") return { presets: [] };
  throw error;
}

export function findAgent({ agents }: Catalog, id: string): Agent | undefined {
  return agents?.find((agent) => agent.id === id);
}

export function hasCapability(agent: Agent, capability: Agent["capabilities"][number]): boolean {
  return agent.capabilities.includes(capability);
}

export function isShell(agent: Agent): boolean {
  return hasCapability(agent, "shell");
}

export function isMissing(agent: Agent): boolean {
  return agent.availability === "missing";
}
