/** Computes the edits between two versions of an editor's text. */

import { diff } from "@codemirror/merge";
import type { ChangeSpec, Text } from "@codemirror/state";

const DIFF_LIMITS = { scanLimit: 2000, timeout: 20 };

/** Line by line, with one character for each different line, so that the cursor and the reader's place follow. */
export function changesBetween(before: Text, after: Text): ChangeSpec[] {
  const codes = new Map<string, string>();
  const encode = (line: string) =>
    codes.get(line) ?? codes.set(line, String.fromCharCode(codes.size + 0x100)).get(line);
  const [old, now] = [before, after].map((text) => text.toJSON().map(encode).join("")) as [string, string];
  const start = (text: Text, row: number) => (row < text.lines ? text.line(row + 1).from : text.length + 1);
  return diff(old, now, DIFF_LIMITS).map(({ fromA, toA, fromB, toB }) => {
    // The last line has no break after it, so a change at the end takes the break before it.
    const shift = toA === before.lines && toB === after.lines ? 1 : 0;
    const from = (text: Text, row: number) => Math.max(0, start(text, row) - shift);
    return {
      from: from(before, fromA),
      to: from(before, toA),
      insert: after.slice(from(after, fromB), from(after, toB)),
    };
  });
}
