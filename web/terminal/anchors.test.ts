/** Tests that a point in a buffer is found again at another width. */
import { Terminal } from "@xterm/headless";
import type { IBuffer } from "@xterm/xterm";
import { expect, test } from "vitest";
import { BufferText } from "./anchors";

async function textAt(cols: number, lines: string[]): Promise<BufferText> {
  const terminal = new Terminal({ cols, rows: 3, allowProposedApi: true });
  await new Promise<void>((done) => terminal.write(lines.join("\r\n"), done));
  return new BufferText(terminal.buffer.active as IBuffer);
}

function follow(from: BufferText, cell: { x: number; y: number }, to: BufferText) {
  const offset = to.find(from.anchorAt(from.offsetOf(cell)));
  return offset === null ? null : to.cellAt(offset);
}

test("a cell among wide characters is found after wrapping", async () => {
  const lines = ["日本語のテキスト here"];
  expect(follow(await textAt(40, lines), { x: 10, y: 0 }, await textAt(7, lines))).toEqual({ x: 4, y: 1 });
});

test("of places that read the same, the one as far into the text is chosen", async () => {
  const lines = Array(100).fill("the same again and again");
  expect(follow(await textAt(40, lines), { x: 0, y: 30 }, await textAt(15, lines))).toEqual({ x: 0, y: 60 });
});

test("text is followed as older lines leave, until it has left too", async () => {
  const lines = Array.from({ length: 100 }, (_, number) => `line ${number}`);
  const before = await textAt(20, lines);
  expect(follow(before, { x: 0, y: 30 }, await textAt(20, lines.slice(25)))).toEqual({ x: 0, y: 5 });
  expect(follow(before, { x: 0, y: 30 }, await textAt(20, lines.slice(35)))).toBeNull();
});
