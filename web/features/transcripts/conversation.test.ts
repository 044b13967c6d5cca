import { expect, test } from "vitest";
import type { TranscriptPage } from "../../core/api";
import { type Conversation, withEarlier, withNewer } from "./conversation";

/** Each entry is its id, and then its text. */
function page(entries: string[], fields: Partial<TranscriptPage> = {}): TranscriptPage {
  return {
    entries: entries.map((text) => ({ id: text.charAt(0), kind: "message", at: "", text, tool: null })),
    continues: true,
    earlier: null,
    newer: null,
    missing: null,
    ...fields,
  };
}

const textsOf = ({ entries }: Conversation) => entries.map(({ text }) => text);
const known = page(["b", "c"], { earlier: "before-b", newer: "after-c" });

test("what is newer is added at the end, and what has changed keeps its place", () => {
  const joined = withNewer(known, page(["b changed", "d"], { newer: "after-d" }));
  expect(textsOf(joined)).toEqual(["b changed", "c", "d"]);
  expect([joined.earlier, joined.newer]).toEqual(["before-b", "after-d"]);
});

test("an earlier page puts a late result where its call was", () => {
  const joined = withEarlier(withNewer(known, page(["a done"], { newer: "later" })), page(["a pending"]));
  expect(textsOf(joined)).toEqual(["a done", "b", "c"]);
  expect([joined.earlier, joined.newer]).toEqual([null, "later"]);
});

test.each([withNewer, withEarlier])("a page of another conversation replaces all", (join) => {
  expect(textsOf(join(known, page(["z"], { continues: false })))).toEqual(["z"]);
});
