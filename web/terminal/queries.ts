/**
 * Detects xterm.js's answers to a program's queries, so that they can be dropped. The PTY host answers each query
 * once, however many viewers there are.
 */
import type { IFunctionIdentifier, IParser } from "@xterm/xterm";

/** Every sequence that xterm.js 6.0 may answer. */
const CSI_QUERIES: IFunctionIdentifier[] = [
  { final: "c" }, // device attributes
  { prefix: ">", final: "c" },
  { final: "n" }, // status and cursor position
  { prefix: "?", final: "n" },
  { intermediates: "$", final: "p" }, // modes
  { prefix: "?", intermediates: "$", final: "p" },
  { prefix: "?", final: "h" }, // turning focus reports on gives one at once, also in a snapshot
];
const SETTING_QUERY: IFunctionIdentifier = { intermediates: "$", final: "q" };
const COLOR_QUERIES = [4, 10, 11, 12];

/**
 * The host answers a program's queries, once, however many viewers there are. So a viewer must not.
 *
 * Returns a function that tells whether what the terminal emits right now is such an answer. The sequences still
 * take effect, as some of them also set a colour or a mode.
 */
export function watchForQueries(parser: IParser): () => boolean {
  let isAnswering = false;
  function onQuery() {
    // Parsing is synchronous, so this is over before the next key or mouse event.
    if (!isAnswering)
      queueMicrotask(() => {
        isAnswering = false;
      });
    isAnswering = true;
    return false;
  }
  for (const query of CSI_QUERIES) parser.registerCsiHandler(query, onQuery);
  for (const query of COLOR_QUERIES) parser.registerOscHandler(query, onQuery);
  parser.registerDcsHandler(SETTING_QUERY, onQuery);
  return () => isAnswering;
}
