/** Searches the text of all terminals as the user types. */
import { useQuery } from "@tanstack/react-query";
import { api, bodyOf, hasModule, type SearchHit, useDebounced } from "#core";

const PAUSE_MS = 150;
const TIMEOUT_MS = 20_000;
/** Shorter text is on every screen, and the server refuses longer. */
const LENGTH = { min: 2, max: 200 };

/** Returns the hits for exactly this query, never for an earlier one, and a line on how the search went. */
export function useScreenSearch(query: string): { hits: SearchHit[]; statusText: string } {
  const text = query.trim();
  const isWanted = hasModule("search") && text.length >= LENGTH.min && text.length <= LENGTH.max;
  const { data, error } = useQuery({
    queryKey: ["search", text],
    queryFn: () => bodyOf(api.POST("/api/search", { body: { text }, signal: AbortSignal.timeout(TIMEOUT_MS) })),
    enabled: useDebounced(text, PAUSE_MS) === text && isWanted,
  });
  if (error) return { hits: [], statusText: `The screens were not searched. ${error.message}` };
  if (!data) return { hits: [], statusText: isWanted ? "Searching the screens…" : "" };
  return { hits: data.hits, statusText: data.is_complete ? "" : "Not every screen was searched to its end." };
}
