/** Tests which keys a terminal intercepts. */
import { expect, test } from "vitest";
import { type KeyContext, terminalKeyAction } from "./keyboard";

const NO_MODIFIERS = { ctrlKey: false, altKey: false, shiftKey: false, metaKey: false };

function press(key: Partial<KeyboardEvent>, context: Partial<KeyContext> = {}) {
  return terminalKeyAction(
    { key: "", code: "", ...NO_MODIFIERS, ...key },
    { isMac: false, hasSelection: false, newline: null, ...context },
  );
}

test("Shift+Enter sends the agent's newline, and is plain Enter without one", () => {
  expect(press({ key: "Enter", shiftKey: true }, { newline: "\x1b\r" })).toEqual({ do: "send", data: "\x1b\r" });
  expect(press({ key: "Enter", shiftKey: true })).toBeNull();
});

test("Ctrl+C copies only a selection, on any layout", () => {
  expect(press({ key: "c", ctrlKey: true })).toBeNull();
  expect(press({ key: "c", ctrlKey: true }, { hasSelection: true })).toEqual({ do: "copy" });
  expect(press({ key: "с", code: "KeyC", ctrlKey: true }, { hasSelection: true })).toEqual({ do: "copy" });
});

test("on a Mac every Ctrl and Option key belongs to the program", () => {
  const mac = { isMac: true, hasSelection: true };
  expect(press({ key: "c", ctrlKey: true }, mac)).toBeNull();
  expect(press({ key: "v", ctrlKey: true }, mac)).toBeNull();
  expect(press({ key: "„", code: "KeyW", altKey: true, shiftKey: true }, mac)).toBeNull();
  expect(press({ key: "f", metaKey: true }, mac)).toEqual({ do: "find" });
});
