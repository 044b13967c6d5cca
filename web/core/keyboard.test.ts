/** Tests how shortcuts are parsed and shown. */
import { expect, test } from "vitest";
import { chordsOf, formatKeys } from "./keyboard";

const press = (key: string, code: string, modifiers = {}) =>
  chordsOf({ key, code, ctrlKey: false, altKey: false, metaKey: false, shiftKey: true, ...modifiers });

test("a shifted symbol matches by its character and by its position", () => {
  expect(press("?", "Slash")).toEqual(["shift+?", "?", "shift+/"]);
  expect(press("!", "Digit1")).toContain("shift+1");
  expect(press("+", "Equal")).toContain("+");
  expect(press(":", "Period", { ctrlKey: true })).toContain("ctrl+shift+.");
  expect(press("Ю", "Period", { ctrlKey: true })).toContain("ctrl+shift+.");
});

test("Shift counts with a letter, and a terminal keeps Ctrl+_ on any layout", () => {
  expect(press("N", "KeyN")).toEqual(["shift+n"]);
  expect(press("_", "Slash", { ctrlKey: true })).toEqual(["ctrl+shift+_"]);
});

test("keys are formatted as each system does", () => {
  expect([formatKeys("shift+mod+z", false), formatKeys("shift+mod+z", true)]).toEqual(["Ctrl+Shift+Z", "⇧⌘Z"]);
  expect([formatKeys("+", false), formatKeys("alt+arrowup", false)]).toEqual(["+", "Alt+↑"]);
});
