/** Tests how a terminal's stream is written and acknowledged. */
import { Terminal } from "@xterm/headless";
import { expect, test } from "vitest";
import { createViewer } from "./stream";

function open() {
  const terminal = new Terminal({ cols: 20, rows: 3, allowProposedApi: true });
  const viewer = createViewer(terminal);
  const write = (bytes: Uint8Array) => new Promise<void>((done) => viewer.write(bytes, done));
  const firstLine = () => terminal.buffer.active.getLine(0)?.translateToString(true);
  return { terminal, viewer, write, firstLine };
}

const encode = (text: string) => new TextEncoder().encode(text);

test("characters survive being split anywhere", async () => {
  const { write, firstLine } = open();
  for (const byte of encode("a…—•日本")) await write(Uint8Array.of(byte));
  expect(firstLine()).toBe("a…—•日本");
});

test("a reset forgets half a sequence and half a character", async () => {
  const { viewer, write, firstLine } = open();
  write(encode("old\x1b]0;日").slice(0, -1));
  viewer.reset({ cols: 20, rows: 3 });
  await write(encode("new"));
  expect(firstLine()).toBe("new");
});

test("a change of size takes effect at its place in the stream", async () => {
  const { viewer, write, firstLine } = open();
  write(encode("\x1b[99Ga"));
  viewer.resize({ cols: 30, rows: 3 });
  await write(encode("\x1b[99Gb"));
  expect([firstLine()?.indexOf("a"), firstLine()?.indexOf("b")]).toEqual([19, 29]);
});

test("the old screen stays until the snapshot arrives", async () => {
  const { terminal, viewer, write, firstLine } = open();
  await write(encode("old"));
  viewer.reset({ cols: 20, rows: 3 });
  await new Promise<void>((done) => terminal.write("", done));
  expect(firstLine()).toBe("old");
  await write(encode(""));
  expect(firstLine()).toBe("");
});
