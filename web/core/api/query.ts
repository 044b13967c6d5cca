/** Sets up TanStack Query, which holds all fetched state, and adds the helpers that the features share. */
import { notifyManager, QueryClient, type QueryKey, queryOptions, useMutation, useQuery } from "@tanstack/react-query";
import { useEffect, useRef, useState } from "react";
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
 */
export function useAction() {
  const { mutateAsync, isPending, error, reset } = useMutation({ mutationFn: (started: Promise<unknown>) => started });
  const isRunning = useRef(false);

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

  async function run(action: () => Promise<unknown>): Promise<void> {
    if (isRunning.current) return;
    isRunning.current = true;
    // Query would start it later, when a controlled input has been reset and the click no longer counts as a gesture.
    await mutateAsync(new Promise((resolve) => resolve(action()))).catch(() => {});
    isRunning.current = false;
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
