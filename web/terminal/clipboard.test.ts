/** Tests the decoding of a program's clipboard writes. */
import { expect, test } from "vitest";
import { decodeClipboardWrite } from "./clipboard";

test.each(["c", "", "pc"])("a write to the target %j is UTF-8 text", (target) => {
  expect(decodeClipboardWrite(`${target};5pel5pys`)).toBe("日本");
});

test.each(["c;?", "c;", "c", "c;not base64!"])("%j writes nothing", (payload) => {
  expect(decodeClipboardWrite(payload)).toBeNull();
});
