/** Tests how the palette matches and shortens text. */
import { expect, test } from "vitest";
import { createMatcher, excerpt } from "./paletteEntries";

test("every word must be found, and titles count for more than the rest", () => {
  const find = createMatcher([
    { title: "Notes", words: "a new café" },
    { title: "Renew", words: "" },
    { title: "Start a new one", words: "" },
    { title: "New session", words: "CAFE" },
  ]);
  const titles = (query: string) => find(query).map(({ item }) => item.title);
  expect(titles("new")).toEqual(["New session", "Start a new one", "Renew", "Notes"]);
  expect(titles(" Café  new")).toEqual(["New session", "Notes"]);
  expect(titles("n.w")).toEqual([]);
});

test("an excerpt marks the match though folding changes lengths", () => {
  expect(excerpt("first\nStraße 🙂 Cafe\u0301 open", "cafe")).toEqual(["Straße 🙂 ", "Cafe\u0301", " open"]);
  expect(excerpt("nothing", "cafe")).toBeNull();
});
