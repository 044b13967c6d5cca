/** Tests how pages of a transcript are joined. */
import { expect, test } from "vitest";
import type { TranscriptPage } from "#core";
import { type Conversation, withEarlier, withNewer } from "./queries";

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

test("new entries are appended, and changed ones keep their position", () => {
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
