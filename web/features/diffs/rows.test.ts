/** Tests a diff's folded rows, its line ranges, and how the editor is updated. */
import { ChangeSet, Text } from "@codemirror/state";
import { expect, test } from "vitest";
import { changesBetween } from "./editor/FileEditor";
import { findRange, foldsOf, pairChangedRows, rangeOf, rowsOf } from "./rows";

const same = (count: number) => Array.from({ length: count }, () => " same");
const rowsFrom = (lines: string[]) => rowsOf({ hunks: [{ old_start: 1, new_start: 1, lines }], notes: [] });

test("rows are folded unless near a change or a comment, or unfolded", () => {
  const rows = rowsFrom([...same(20), "+new", ...same(5)]);
  expect(foldsOf(rows, [], [])).toEqual([[0, 16]]);
  expect(foldsOf(rows, [[1, 5]], [])).toEqual([[5, 16]]);
  expect(foldsOf(rows, [], [[6, 6]])).toEqual([
    [0, 2],
    [10, 16],
  ]);
});

test("a range is on the new side unless it only removes, and ends where lines were left out", () => {
  const rows = rowsFrom([" a", "-b", "-c", "+d", " e"]);
  expect(rangeOf(rows, [0, 2])).toEqual({ side: "old", start: 1, lines: ["a", "b", "c"] });
  expect(rangeOf(rows, [1, 4])).toEqual({ side: "new", start: 2, lines: ["d", "e"] });
  expect(Object.fromEntries(pairChangedRows(rows))).toEqual({ 1: 3, 3: 1 });

  const hunks = [10, 50].map((start) => ({ old_start: start, new_start: start, lines: [" x", " y"] }));
  const apart = rowsOf({ hunks, notes: [] });
  expect(apart.map(({ skipped }) => skipped)).toEqual([9, 0, 38, 0]);
  expect(rangeOf(apart, [1, 3]).lines).toEqual(["y"]);
});

test("a range is found at its nearest position, across the other side's rows", () => {
  const rows = rowsFrom([" a", " b", ...same(5), " a", "-gone", " b"]);
  expect(findRange(rows, { side: "new", start: 7, lines: ["a", "b"] })).toEqual([7, 9]);
  expect(findRange(rows, { side: "new", start: 9, lines: ["gone"] })).toBeNull();
});

test("the changes between any two short documents turn one into the other", () => {
  const grow = (all: string[][]) => all.flatMap((lines) => ["", "a", "bb"].map((line) => [...lines, line]));
  const ones = grow([[]]);
  const documents = [ones, grow(ones), grow(grow(ones)), grow(grow(grow(ones)))].flat().map((lines) => Text.of(lines));
  const wrong = documents.flatMap((before) =>
    documents.filter((after) => !ChangeSet.of(changesBetween(before, after), before.length).apply(before).eq(after)),
  );
  expect(wrong.map(String)).toEqual([]);
});
