/** Fetches a session's conversation page by page, or its terminal's text, and keeps it current. */
import { useQuery } from "@tanstack/react-query";
import { useCallback, useEffect, useRef, useState } from "react";
import {
  api,
  bodyOf,
  queryClient,
  refetch,
  type Session,
  type TranscriptEntry,
  type TranscriptPage,
  useSocket,
} from "#core";
import { useIsTabVisible } from "#core/ui";
import { useSocketTo } from "../machines";

const POLL_MS = 1000;

/**
 * Reads once a second while the session works, and otherwise twice after each change, since a CLI may end its turn
 * before it has saved the last of it. It reads only in a visible tab. `markChanged` reports a change of another kind.
 */
function useLiveQuery<Data>(session: Session, name: string, read: () => Promise<Data>) {
  const { id, machine, status, conversation_id, last_message, usage, pid } = session;
  const isOnline = useSocketTo(machine) !== null;
  const isVisible = useIsTabVisible();
  const lastReadAt = useRef(-Infinity);
  const [changedAt, setChangedAt] = useState(0);
  // Rounded up, so that a flood of changes renders once a second.
  const markChanged = useCallback(() => setChangedAt(Math.ceil(performance.now() / POLL_MS) * POLL_MS), []);

  const query = useQuery<Data | null>({
    queryKey: [name, id],
    queryFn() {
      lastReadAt.current = performance.now();
      return read();
    },
    // With data, an error stays up during the next try.
    initialData: null,
    // Entries keep their identity as it is, and comparing by index would copy them when a page is prepended.
    structuralSharing: false,
    refetchInterval: () =>
      isOnline && (status.state === "working" || lastReadAt.current < changedAt + POLL_MS / 2) && POLL_MS,
  });

  const sessionFacts = [status.state, status.since, conversation_id, last_message, usage, pid];
  const version = JSON.stringify([sessionFacts, isOnline, isVisible]);
  // biome-ignore lint/correctness/useExhaustiveDependencies: `version` triggers it
  useEffect(markChanged, [version]);
  useEffect(() => {
    if (changedAt && !document.hidden && performance.now() - lastReadAt.current >= POLL_MS) refetch(name, id);
  }, [changedAt, name, id]);

  return { data: query.data, error: query.error, refetch: query.refetch, markChanged };
}

export function useTerminalText(session: Session) {
  const { id } = session;
  const socket = useSocket();
  const isVisible = useIsTabVisible();
  const { markChanged, ...query } = useLiveQuery(session, "terminal-text", async () => {
    const params = { path: { id }, query: { scrollback: true } };
    return (await bodyOf(api.GET("/api/sessions/{id}/screen", { params }))).text.trimEnd();
  });

  // A shell's status says nothing about its output, so the stream is the sign that there is more to read.
  useEffect(() => {
    if (!socket || !isVisible) return;
    const write = (_: Uint8Array, processed: () => void) => {
      processed();
      markChanged();
    };
    return socket.attach(id, { reset: markChanged, resize: markChanged, write }).detach;
  }, [id, socket, isVisible, markChanged]);

  return query;
}

const PAGE_ENTRIES = 60;
/** With more than this to catch up on, the view starts again from the newest. */
const CATCH_UP_ENTRIES = 500;

function fetchPage(id: string, query: { limit: number; before?: string; after?: string }): Promise<TranscriptPage> {
  return bodyOf(api.GET("/api/sessions/{id}/transcript", { params: { path: { id }, query } }));
}

export function useConversation(session: Session) {
  const { id } = session;
  const known = () => queryClient.getQueryData<Conversation>(["transcript", id]) ?? null;

  const { data, error, refetch } = useLiveQuery(session, "transcript", async () => {
    const after = known()?.newer;
    const page = await fetchPage(id, after ? { after, limit: CATCH_UP_ENTRIES } : { limit: PAGE_ENTRIES });
    // A file that is locked for a moment must not remove what is already shown.
    if (after && page.missing?.reason === "unreadable") throw new Error(page.missing.message);
    return withNewer(known(), page);
  });

  async function readEarlier(): Promise<void> {
    const before = known()?.earlier;
    if (!before) return;
    const page = await fetchPage(id, { before, limit: PAGE_ENTRIES });
    if (page.missing) throw new Error(page.missing.message);
    if (known()?.earlier === before) queryClient.setQueryData(["transcript", id], withEarlier(known(), page));
  }

  return { conversation: data, problem: error?.message, readNewer: () => refetch(), readEarlier };
}

export type Conversation = Omit<TranscriptPage, "continues">;

export function withNewer(known: Conversation | null, page: TranscriptPage): Conversation {
  if (!known || !page.continues) return page;
  if (page.entries.length === 0) return { ...known, newer: page.newer };
  return { ...known, entries: join(known.entries, page.entries), newer: page.newer };
}

export function withEarlier(known: Conversation | null, page: TranscriptPage): Conversation {
  if (!known || !page.continues) return page;
  return { ...known, entries: join(page.entries, known.entries), earlier: page.earlier };
}

/** Joins two lists. An entry in both keeps its first position and its later text. */
function join(earlier: TranscriptEntry[], later: TranscriptEntry[]): TranscriptEntry[] {
  return [...new Map([...earlier, ...later].map((entry) => [entry.id, entry])).values()];
}
