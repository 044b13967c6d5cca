/** Turns a patch into numbered rows, and works out which are folded and where comments belong. */
import type { DiffSide, FilePatch, LineRange } from "#core";

const CONTEXT = 3;
/** Folding fewer rows saves nothing, as the fold takes a row itself. */
const SHORTEST_FOLD = 3;

export interface DiffRow {
  sign: "+" | "-" | " ";
  old: number | null;
  new: number | null;
  text: string;
  /** How many lines before it the server left out. */
  skipped: number;
}

/** Both ends are included. */
export type RowSpan = [first: number, last: number];

export function rowsOf({ hunks }: FilePatch): DiffRow[] {
  let next = 1;
  return hunks.flatMap((hunk) => {
    let [old, now] = [hunk.old_start, hunk.new_start];
    const skipped = Math.max(0, old - next);
    const rows = hunk.lines.map((line, index): DiffRow => {
      const sign = line[0] as DiffRow["sign"];
      const lineNumbers = { old: sign === "+" ? null : old++, new: sign === "-" ? null : now++ };
      return { sign, ...lineNumbers, text: line.slice(1), skipped: index === 0 ? skipped : 0 };
    });
    next = old;
    return rows;
  });
}

/** Returns the spans to fold. `unfolded` is in old line numbers, which survive edits; `kept` is in rows. */
export function foldsOf(rows: DiffRow[], unfolded: RowSpan[], kept: RowSpan[]): RowSpan[] {
  const shown = new Uint8Array(rows.length);
  const show = ([first, last]: RowSpan) => shown.fill(1, Math.max(0, first - CONTEXT), last + CONTEXT + 1);
  kept.forEach(show);
  rows.forEach(({ sign, old }, index) => {
    if (sign !== " ") show([index, index]);
    else if (unfolded.some(([first, last]) => old !== null && first <= old && old <= last)) shown[index] = 1;
  });
  const folds: RowSpan[] = [];
  for (let first = shown.indexOf(0); first >= 0; ) {
    const next = shown.indexOf(1, first);
    const end = next < 0 ? rows.length : next;
    if (end - first >= SHORTEST_FOLD) folds.push([first, end - 1]);
    first = shown.indexOf(0, end);
  }
  return folds;
}

/** Returns the lines that a comment on these rows is about: the new side, unless they only remove. */
export function rangeOf(rows: DiffRow[], [first, last]: RowSpan): LineRange {
  const gap = rows.findIndex(({ skipped }, index) => skipped > 0 && index > first && index <= last);
  const chosen = rows.slice(first, gap < 0 ? last + 1 : gap);
  const has = (wanted: DiffRow["sign"]) => chosen.some(({ sign }) => sign === wanted);
  const side: DiffSide = has("-") && !has("+") ? "old" : "new";
  const own = chosen.filter((row) => row[side] !== null);
  return { side, start: own[0]?.[side] ?? 1, lines: own.map(({ text }) => text) };
}

/** Finds the nearest rows that have a range's text. */
export function findRange(rows: DiffRow[], { side, start, lines }: LineRange): RowSpan | null {
  const own = rows.flatMap((row, index) => (row[side] === null ? [] : [{ index, text: row.text, number: row[side] }]));
  let [best, distance]: [RowSpan | null, number] = [null, Infinity];
  for (const [at, { index, number }] of own.entries()) {
    if (Math.abs(number - start) >= distance || !lines.every((line, n) => own[at + n]?.text === line)) continue;
    [best, distance] = [[index, own[at + lines.length - 1]?.index ?? index], Math.abs(number - start)];
  }
  return best;
}

/** Returns the row where a range that no longer exists used to end. */
export function rowNear(rows: DiffRow[], { side, start, lines }: LineRange): number {
  const index = rows.findIndex((row) => (row[side] ?? 0) >= start + lines.length - 1);
  return index < 0 ? rows.length - 1 : index;
}

/** Pairs each removed row with the added one that takes its place, both ways round. */
export function pairChangedRows(rows: DiffRow[]): Map<number, number> {
  const partners = new Map<number, number>();
  let removed: number[] = [];
  rows.forEach(({ sign }, index) => {
    if (sign === " " || (sign === "-" && rows[index - 1]?.sign !== "-")) removed = [];
    if (sign === "-") removed.push(index);
    const partner = sign === "+" ? removed.shift() : undefined;
    if (partner !== undefined) partners.set(index, partner).set(partner, index);
  });
  return partners;
}
