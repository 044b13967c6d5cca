/** Holds the other machines that a hub connects to, and each machine's home folder. */

import { queryOptions, useQuery } from "@tanstack/react-query";
import { create } from "zustand";
import { api, bodyOf, type Machine, queryClient } from "../../core/api";
import { type ServerSocket, useConnection } from "../../core/socket";

/** The id of the server's own machine. */
export const LOCAL = "local";
const HOME_TIMEOUT_MS = 15_000;

export const useMachineStore = create<{ machines: Machine[] }>(() => ({ machines: [] }));

/** The machine, while what is shown of it is only its last known state. */
export function useOfflineMachine(machine: string): Machine | undefined {
  return useMachineStore(({ machines }) => machines.find(({ id, state }) => id === machine && state !== "online"));
}

/** The link to the server, while it leads on to this machine. */
export function useSocketTo(machine: string): ServerSocket | null {
  const socket = useConnection((connection) => connection.socket);
  return useOfflineMachine(machine) ? null : socket;
}

export function completeFolder(path: string, machine: string, signal: AbortSignal) {
  return bodyOf(api.GET("/api/folders", { params: { query: { path, machine } }, signal }));
}

/** A home folder never changes, so it is fetched once. */
function homeQuery(machine: string) {
  return queryOptions({
    queryKey: ["home", machine],
    queryFn: async () => (await completeFolder("~", machine, AbortSignal.timeout(HOME_TIMEOUT_MS))).home,
    staleTime: Infinity,
    gcTime: Infinity,
    retryOnMount: false,
  });
}

export const loadHome = (machine: string) => queryClient.fetchQuery(homeQuery(machine));
export const homeOf = (machine: string) => queryClient.getQueryData(homeQuery(machine).queryKey);
export const useHome = (machine = LOCAL) => useQuery(homeQuery(machine)).data;
