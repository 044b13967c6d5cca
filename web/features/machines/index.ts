/** The machines feature: the other machines that a hub connects to, and folders on any machine. */
import "./machines.css";
import { queryOptions, useQuery } from "@tanstack/react-query";
import { create } from "zustand";
import { api, bodyOf, type Feature, type Machine, queryClient, type ServerSocket, useSocket } from "#core";

export const LOCAL = "local";
const HOME_TIMEOUT_MS = 15_000;

export const useMachineStore = create<{ machines: Machine[] }>(() => ({ machines: [] }));

/** Returns the machine if it is not connected, so that only its last known state is shown. */
export function useOfflineMachine(machine: string): Machine | undefined {
  return useMachineStore(({ machines }) => machines.find(({ id, state }) => id === machine && state !== "online"));
}

/** Returns the socket, or null while the server or this machine is offline. */
export function useSocketTo(machine: string): ServerSocket | null {
  const socket = useSocket();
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

const setMachines = ({ machines }: { machines: Machine[] }) => useMachineStore.setState({ machines });

export default { onMessage: { hello: setMachines, machines: setMachines } } satisfies Feature;
