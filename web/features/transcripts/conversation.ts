/** Joins the pages of a transcript into one conversation. */
import type { TranscriptEntry, TranscriptPage } from "../../core/api";

/** The pages that have been read, as one. */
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

/** One that is in both keeps its first place, with its later words. */
function join(earlier: TranscriptEntry[], later: TranscriptEntry[]): TranscriptEntry[] {
  return [...new Map([...earlier, ...later].map((entry) => [entry.id, entry])).values()];
}
