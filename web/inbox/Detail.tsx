import { memo, useEffect, useState } from "react";
import { api, bodyOf } from "../api/client";
import { messageOf } from "../api/failure";
import type { Request } from "../api/types";
import { spellOut } from "./wording";

const LINE_KINDS: Record<string, string> = { "+": "added", "-": "removed", "@": "place", "\\": "place", " ": "kept" };

/** A request's command or plan as plain text, or its diff in colours. */
export const Detail = memo(function Detail({ text, isDiff }: { text: string; isDiff: boolean }) {
  // Windows' line endings would otherwise be spelled out on every line.
  const shown = spellOut(isDiff ? text.replace(/\r(?=\n|$)/g, "␍") : text);
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
    <pre tabIndex={0} className={isDiff ? "changes" : undefined}>
      {isDiff
        ? shown.split("\n").map((line, index) => (
            // biome-ignore lint/suspicious/noArrayIndexKey: the lines never move
            <span key={index} data-line={LINE_KINDS[line[0] ?? " "] ?? "file"}>
              {`${line}\n`}
            </span>
          ))
        : shown}
    </pre>
  );
});

export interface WholeDetail {
  text: string;
  isWhole: boolean;
  /** Why the rest could not be fetched. */
  problem?: string;
  retry(): void;
}

/** A status carries only the start of a long detail. This fetches the rest. */
export function useWholeDetail(session: string, { id, detail, cut, too_long }: Request): WholeDetail {
  const [fetched, setFetched] = useState<{ text?: string; problem?: string }>({});
  const isWanted = cut && !too_long && fetched.text === undefined && !fetched.problem;

  useEffect(() => {
    if (!isWanted) return;
    const giveUp = new AbortController();
    const options = { params: { path: { id: session, request: id } }, signal: giveUp.signal };
    bodyOf(api.GET("/api/sessions/{id}/requests/{request}", options)).then(
      (whole) => setFetched({ text: whole.detail }),
      (error) => giveUp.signal.aborted || setFetched({ problem: messageOf(error) }),
    );
    return () => giveUp.abort();
  }, [isWanted, session, id]);

  const isWhole = !too_long && (!cut || fetched.text !== undefined);
  return { text: fetched.text ?? detail, isWhole, problem: fetched.problem, retry: () => setFetched({}) };
}
