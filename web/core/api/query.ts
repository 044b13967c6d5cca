/** Sets up TanStack Query, which holds all fetched state, and adds the helpers that the features share. */
import { notifyManager, QueryClient, type QueryKey, queryOptions, useMutation, useQuery } from "@tanstack/react-query";
import { useEffect, useReducer, useRef, useState } from "react";
import { codeOf, messageOf, onRecovery } from "./errors";

/**
 * Query's defaults suit a page without a socket. Here the socket says what has changed, an error shows at once, and
 * data is dropped with its last component, so that nothing stale or secret is shown from the cache.
 */
export const queryClient = new QueryClient({
  defaultOptions: {
    // With a `staleTime` of 0, data would count as fresh after the clock has been set back.
    queries: { gcTime: 0, staleTime: -Infinity, retry: false, networkMode: "always", refetchOnWindowFocus: false },
    mutations: { gcTime: 0, networkMode: "always" },
  },
});
// With the default timer, the page would be painted once with the old state.
notifyManager.setScheduler(queueMicrotask);
// A dialog that is opened again must send a new request, and not wait for one that may have stalled.
queryClient.getQueryCache().subscribe(({ type, query }) => {
  if (type === "observerRemoved" && !query.getObserversCount() && !query.gcTime) query.cancel({ revert: true });
});

/** Refetches the mounted queries under a key. A fetch in progress may have missed the change, so it is awaited first. */
export async function refetch(...queryKey: QueryKey): Promise<void> {
  const fetchOrJoin = () => queryClient.refetchQueries({ queryKey, type: "active" }, { cancelRefetch: false });
  if (queryClient.isFetching({ queryKey })) await fetchOrJoin();
  await fetchOrJoin();
}

/** Data that is kept for the life of the page, and is reloaded or updated when a socket message says so. */
export function syncedQuery<Data>(queryKey: QueryKey, initialData: Data, load: () => Promise<Data>) {
  const options = queryOptions({ queryKey, queryFn: load, initialData, gcTime: Infinity });
  const isFetching = () => queryClient.isFetching({ queryKey }) > 0;
  const fetchOrJoin = () => queryClient.fetchQuery(options);
  const get = (): Data => queryClient.getQueryData<Data>(queryKey) ?? initialData;
  return {
    get,
    use: <Part>(select: (data: Data) => Part) => useQuery({ ...options, enabled: false, select }).data as Part,
    async reload(): Promise<void> {
      if (isFetching()) await fetchOrJoin().catch(() => {});
      await fetchOrJoin();
    },
    /** Applies a change now, and again after a fetch in progress, whose reply may be older than the change. */
    update(change: (data: Data) => Data): void {
      const apply = () => queryClient.setQueryData<Data>(queryKey, change(get()));
      apply();
      if (isFetching()) fetchOrJoin().then(apply, () => {});
    },
  };
}

/** Renders a component again whenever fetched data changes, for one that can't know which data it depends on. */
export function useFetchedData(): void {
  const [, render] = useReducer((count: number) => count + 1, 0);
  useEffect(() => queryClient.getQueryCache().subscribe(({ type }) => type === "updated" && render()), []);
}

/** Restarts the fetches that have failed or are in progress. One that began before a reconnect may never end. */
export function restartFetches(): void {
  for (const query of queryClient.getQueryCache().getAll()) {
    if (query.state.fetchStatus !== "fetching" && query.state.status !== "error") continue;
    query.cancel({ revert: true });
    if (query.isActive()) query.fetch().catch(() => {});
  }
}

/** Tests for the event that completes an edit in a form. A render before it would reset a select or a checkbox. */
function isEdit(event: Event): boolean {
  const field = event.target as Element;
  if (field.matches("select, [type=checkbox], [type=radio]")) return event.type === "change";
  return event.type === "input" && field.closest("form, [role=dialog], .field") !== null;
}

/**
 * Runs one action at a time, and gives its progress and its error for a form to show. The error goes when the user
 * edits a field, or when the connection that it lacked is back.
 *
 * A second press of a control is ignored while its action runs. Controls that do separate things each pass `run` a name
 * of their own, so that one's action waits for the other's to succeed.
 */
export function useAction() {
  const { mutateAsync, isPending, error, reset } = useMutation({ mutationFn: (started: Promise<unknown>) => started });
  const running = useRef(new Map<string, Promise<unknown>>()).current;

  useEffect(() => {
    if (!error) return;
    const listeners = new AbortController();
    const { signal } = listeners;
    // A checkbox acts on the click. Its own change event comes after that, and must not clear an error that was quick.
    setTimeout(() => {
      for (const type of ["input", "change"])
        document.addEventListener(type, (event) => isEdit(event) && reset(), { signal });
    });
    signal.addEventListener("abort", onRecovery(error, reset));
    return () => listeners.abort();
  }, [error, reset]);

  async function run(action: () => Promise<unknown>, control = ""): Promise<void> {
    if (running.has(control)) return;
    const earlier = [...running.values()].at(-1);
    // Query would start it later, when a controlled input has been reset and the click no longer counts as a gesture.
    const started = earlier ? earlier.then(action) : new Promise((resolve) => resolve(action()));
    running.set(control, started);
    await mutateAsync(started).catch(() => {});
    running.delete(control);
  }

  return { run, isPending, problem: error && messageOf(error), code: codeOf(error) };
}

/** Returns `value` once it has stopped changing, so that typing sends one request and not one per key. */
export function useDebounced<Value>(value: Value, milliseconds: number): Value {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(setSettled, milliseconds, value);
    return () => clearTimeout(timer);
  }, [value, milliseconds]);
  return settled;
}
