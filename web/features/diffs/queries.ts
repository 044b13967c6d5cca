/** Fetches a diff and its files, and keeps them current. */
import { useQuery } from "@tanstack/react-query";
import { useContext, useEffect, useRef, useState } from "react";
import { api, bodyOf, type ChangedFile, type Diff, onServerMessage, useIsOffline } from "#core";
import { IsShownContext, useIsTabVisible } from "#core/ui";
import type { DiffState } from "./DiffState";
import { type SyntaxHighlighter, syntaxOf } from "./editor/highlighting";
import { type DiffRow, rowsOf } from "./rows";

/** The pause between polls grows while they find no change. */
const SHORTEST_PAUSE_MS = 1000;
const LONGEST_PAUSE_MS = 5000;
/** A pause is at least this many times its poll, so that a slow repository doesn't keep git busy. */
const PAUSE_FACTOR = 5;

/** Polls a diff while it is visible. Returns the error, if any. */
export function useCurrentDiff(diffState: DiffState, against: string | undefined, session: string): Error | null {
  const isShown = useContext(IsShownContext);
  const isVisible = useIsTabVisible() && isShown;
  const isOnline = !useIsOffline();
  const pause = useRef(SHORTEST_PAUSE_MS);

  /** Puts the diff into its state, which outlasts this query. Returns how long the request took. */
  async function poll({ signal }: { signal: AbortSignal }): Promise<number> {
    const began = performance.now();
    const options = diffState.query({ since: diffState.state.diff?.version });
    const { diff } = await bodyOf(api.GET("/api/diffs/{id}", { ...options, signal }));
    // The diff may have just moved to another checkout, which has its own state.
    if (diff && (diff.folder === diffState.folder || diffState.machine))
      diffState.set({ diff: reuseUnchangedFiles(diffState.state.diff, diff) });
    pause.current = diff ? SHORTEST_PAUSE_MS : Math.min(pause.current * 1.5, LONGEST_PAUSE_MS);
    return performance.now() - began;
  }

  const { error } = useQuery({
    queryKey: ["diff", ...diffState.key, against],
    queryFn: poll,
    initialData: 0,
    enabled: isVisible && isOnline && Boolean(against || diffState.machine),
    refetchInterval: ({ state }) =>
      Math.max(state.error ? LONGEST_PAUSE_MS : pause.current, PAUSE_FACTOR * (state.data ?? 0)),
  });

  useEffect(() => {
    if (!isShown) return;
    let state: string | undefined;
    const refresh = () => diffState.refresh();
    const stopListening = onServerMessage((message) => {
      if (message.type === "review" && message.folder === diffState.state.diff?.folder) refresh();
      else if (message.type === "session" && message.session.id === session && message.session.status.state !== state) {
        state = message.session.status.state;
        pause.current = SHORTEST_PAUSE_MS;
        refresh();
      }
    });
    window.addEventListener("focus", refresh);
    return () => {
      window.removeEventListener("focus", refresh);
      stopListening();
    };
  }, [diffState, session, isShown]);

  return error;
}

/** Keeps the objects of unchanged files, so that they are not rendered again. */
function reuseUnchangedFiles(before: Diff | null, diff: Diff): Diff {
  const known = new Map(before?.files.map((file) => [file.version, file]));
  return { ...diff, files: diff.files.map((file) => known.get(file.version) ?? file) };
}

/** Past this, a file is shown before it has its colours. */
const COLOUR_WAIT_MS = 300;
const RETRY_MS = 3000;

export interface ParsedPatch {
  rows: DiffRow[];
  notes: string[];
  syntax: SyntaxHighlighter | null;
}

/** Loads a file's rows and colours. The last version stays until the next is ready. */
export function usePatch(
  diffState: DiffState,
  file: ChangedFile,
): { patch: ParsedPatch | null; problem: string | null } {
  const [patch, setPatch] = useState<ParsedPatch | null>(null);
  const { path, kind, version } = file;
  const { data, failureReason } = useQuery({
    queryKey: ["diff-file", ...diffState.key, path, version],
    queryFn: ({ signal }) => bodyOf(api.GET("/api/diffs/{id}/file", { ...diffState.query({ path }), signal })),
    retry: true,
    retryDelay: RETRY_MS,
  });

  useEffect(() => {
    if (!data) return;
    const parsing = new AbortController();
    const plain = { rows: rowsOf(data), notes: data.notes, syntax: null };
    if (kind !== "text") return setPatch(plain);
    const timer = setTimeout(setPatch, COLOUR_WAIT_MS, plain);
    syntaxOf(path, plain.rows, parsing.signal).then((syntax) => {
      clearTimeout(timer);
      if (!parsing.signal.aborted) setPatch({ ...plain, syntax });
    });
    return () => {
      parsing.abort();
      clearTimeout(timer);
    };
  }, [data, path, kind]);

  return { patch, problem: failureReason?.message ?? null };
}
