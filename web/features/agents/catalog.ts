/** Each machine's catalog: the agents, accounts and presets that it can launch. */
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useEffect } from "react";
import { flushSync } from "react-dom";
import {
  type Account,
  type Agent,
  api,
  bodyOf,
  codeOf,
  hasModule,
  type Preset,
  refetch,
  syncedQuery,
  useDebounced,
} from "#core";
import { showApiError, startNode } from "#core/ui";
import { LOCAL, loadHome, useMachineStore } from "../machines";
import { byIdOn, currentMachine, onMachine, useCurrentProject } from "../projects/projects";

interface Catalog {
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

/** The server runs the user's shell in each folder that it is asked about, so the typing must have stopped. */
const TYPING_MS = 600;

/** Returns the current machine's agents as they are in a folder, which may have a PATH and API keys of its own. */
export function useAgentsIn(folder: string): Agent[] | undefined {
  const { machine } = useCurrentProject();
  const agents = useCatalog((catalog) => catalog.agents);
  const path = useDebounced(folder, TYPING_MS);
  // An error is not shown. The path may be half typed, and a launch there says what is wrong.
  const { data } = useQuery({
    queryKey: ["agents", machine, { path }],
    queryFn: ({ signal }) => bodyOf(api.GET("/api/folders/agents", { params: { query: { path, machine } }, signal })),
    placeholderData: keepPreviousData,
    // A form that is opened again can then start with the agent that was last used there.
    gcTime: Infinity,
  });
  return agents?.map((agent) => data?.agents.find((each) => each.id === agent.id && each.machine === machine) ?? agent);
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

/** A request lost on a dead connection would hold up every later load. */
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

/** Tolerates another machine whose own config disables presets. */
function noneIfDisabled(error: unknown): { presets: Preset[] } {
  if (codeOf(error) === "not_found") return { presets: [] };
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

/** The CLI's own login, outside any account of ours. */
export const OWN_LOGIN = { id: "default", label: "Own login" };

export function accountsOf(agent: Agent, accounts: Account[]): Account[] {
  return hasCapability(agent, "accounts") ? accounts.filter(({ backend }) => backend === agent.backend) : [];
}

type AgentRef = Pick<Agent, "id" | "machine">;

export function fetchAgent({ id, machine, folder }: Agent, account?: string, signal?: AbortSignal): Promise<Agent> {
  const query = { account, machine, folder: folder ?? undefined };
  return bodyOf(api.GET("/api/agents/{id}", { params: { path: { id }, query }, signal }));
}

/** Returns the agent with one account's models and sign-in state. Undefined while loading. */
export function useAgentWithAccount(agent: Agent, account: string | undefined): Agent | undefined {
  const isActive = account === undefined || account === agent.account;
  // An error is not shown: the account may just have been deleted, which the next catalog shows.
  const { data } = useQuery({
    queryKey: ["agents", agent.machine, agent.id, account, agent.folder],
    queryFn: ({ signal }) => fetchAgent(agent, account, signal),
    enabled: !isActive,
  });
  return isActive ? agent : data?.account === account ? data : undefined;
}

/** Opens the terminal that runs an agent's own login. `leave` closes whatever covers it. */
export function signInToAgent({ id, machine }: AgentRef, account: string, leave: () => void): Promise<void> {
  return startNode(async () => {
    const session = await bodyOf(api.POST("/api/agents/{id}/sign-in", { ...byIdOn(id, machine), body: { account } }));
    flushSync(leave);
    return session.id;
  });
}
