/** Tests that a note's caret follows edits from elsewhere. */
import { expect, test } from "vitest";
import { followOffset } from "./caret";

test.each([
  ["an edit below", "one\ntw|o\nthree", "one\ntw|o\nthree and more"],
  ["an edit above", "one\ntw|o\nthree", "zero\none\ntw|o\nthree"],
  ["edits above and below", "one\ntwo|\nthree", "zero\none\ntwo|\n3"],
  ["an edit earlier in its line", "one tw|o", "first tw|o"],
  ["both versions of its line", "top\nsay A|", "top\nsay B\nsay A|"],
  ["the removal of everything", "one\ntw|o", "|"],
])("the caret keeps its place through %s", (_, before, after) => {
  const offset = followOffset(before.replace("|", ""), after.replace("|", ""), before.indexOf("|"));
  expect(offset).toBe(after.indexOf("|"));
});
