/** Keeps the caret in place when someone else edits the same note. */

/** Maps an offset in `before` to `after`, which is that text with someone else's edits. */
export function followOffset(before: string, after: string, offset: number): number {
  if (after.startsWith(before.slice(0, offset))) return offset;
  const start = before.slice(0, offset).lastIndexOf("\n") + 1;
  if (after.endsWith(before.slice(start))) return after.length - (before.length - offset);
  // There are edits both above and below, so look for the nearest line like its own.
  const [line] = before.slice(start).split("\n", 1);
  let [best, position] = [Number.POSITIVE_INFINITY, 0];
  for (const each of after.split("\n")) {
    if (each === line && Math.abs(position - start) < Math.abs(best - start)) best = position;
    position += each.length + 1;
  }
  if (Number.isFinite(best)) return best + offset - start;
  return after.endsWith(before.slice(offset))
    ? after.length - (before.length - offset)
    : Math.min(offset, after.length);
}
