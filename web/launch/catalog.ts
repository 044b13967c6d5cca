import { create } from "zustand";
import { api, bodyOf } from "../api/client";
import { Refusal } from "../api/failure";
import type { Account, Agent, Preset } from "../api/types";
import { showError } from "../ui/notices";

/** What the server's machine offers. */
interface Catalog {
  /** Null until loaded. */
  agents: Agent[] | null;
  accounts: Account[];
  presets: Preset[];
  configError: string | null;
  home: string | null;
  /** Counts the loads, for whoever fetches more and must follow the same changes. */
  loads: number;
}

export const useCatalog = create<Catalog>(() => ({
  agents: null,
  accounts: [],
  presets: [],
  configError: null,
  home: null,
  loads: 0,
}));

let latest: Promise<void> = Promise.resolve();
let queued: Promise<void> | null = null;

/** Never fails. Loads run in turn, so an old reply can't overwrite a newer one, and all who wait share the next. */
export function refreshCatalog(): Promise<void> {
  queued ??= latest.then(() => {
    queued = null;
    return load().catch(showRefusal);
  });
  latest = queued;
  return queued;
}

/** For a fetch in the background. A server out of reach has its own banner, and all is fetched again on its return. */
export function showRefusal(error: unknown): void {
  if (error instanceof Refusal) showError(error);
}

/** A request that a dead link swallows would hold up every later load. */
const LOAD_TIMEOUT_MS = 15_000;

async function load(): Promise<void> {
  const signal = AbortSignal.timeout(LOAD_TIMEOUT_MS);
  const [{ agents, config_error: configError }, { accounts }, { presets }, home] = await Promise.all([
    bodyOf(api.GET("/api/agents", { signal })),
    bodyOf(api.GET("/api/accounts", { signal })),
    bodyOf(api.GET("/api/presets", { signal })),
    useCatalog.getState().home ?? completeFolder("~", signal).then((reply) => reply.home),
  ]);
  useCatalog.setState(({ loads }) => ({ agents, accounts, presets, configError, home, loads: loads + 1 }));
}

export function completeFolder(path: string, signal?: AbortSignal) {
  return bodyOf(api.GET("/api/folders", { params: { query: { path } }, signal }));
}

export function findAgent({ agents }: Catalog, id: string): Agent | undefined {
  return agents?.find((agent) => agent.id === id);
}

export function can(agent: Agent, capability: Agent["capabilities"][number]): boolean {
  return agent.capabilities.includes(capability);
}

export function isShell(agent: Agent): boolean {
  return can(agent, "shell");
}

export function isMissing(agent: Agent): boolean {
  return agent.availability === "missing";
}
