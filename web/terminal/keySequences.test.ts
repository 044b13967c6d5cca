/** Tests the key sequences of a phone's key bar. */
import { expect, test } from "vitest";
import { addedCharacter, withCtrl } from "./keySequences";

test("Ctrl has a code for letters of either case and a few signs", () => {
  expect([..."aC[ /1é"].map(withCtrl)).toEqual(["\x01", "\x03", "\x1b", "\0", "\x1f", null, null]);
});

test("only a change that adds one character counts as a key", () => {
  expect(addedCharacter("", "r", 1)).toBe("r");
  expect(addedCharacter("held", "herld", 3)).toBe("r");
  expect(addedCharacter("hel", "hello ", 6)).toBeNull();
  expect(addedCharacter("hel", "he", 2)).toBeNull();
  expect(addedCharacter("a", "", 0)).toBeNull();
});
