/** Tests how a request is worded, and how its answer is built. */
import { expect, test } from "vitest";
import { answerFrom, escapeInvisible, requestHeading, requestRisks } from "./requestText";

test.each([
  ["Bash: echo a: b", "echo a: b", "Bash"],
  ["Bash: make\ntes…", "make\ntest", "Bash"],
  ["Fetch: example.test", '{"url": "example.test"}', "Fetch: example.test"],
  ["Note: sign in", "", "Note: sign in"],
])("%j with the detail %j is headed %j", (summary, detail, heading) => {
  expect(requestHeading({ summary, detail, diff: false })).toBe(heading);
});

test.each([
  [" lite ", false, ["Lite"]],
  ["PG, Lite", true, ["PG", "Lite"]],
  ["PG, Lite", false, ["PG, Lite"]],
  ["Lite, but later", true, ["Lite, but later"]],
  ["1", false, ["1"]],
])("the words %j, where several choices are %j, answer %j", (words, multiple, answer) => {
  const options = ["PG", "Lite"].map((label) => ({ label, description: "" }));
  expect(answerFrom({ text: "Which?", options, multiple }, words)).toEqual(answer);
});

test("a folder is a risk only when it is not the session's", () => {
  expect(requestRisks({ notes: ["a"], folder: "/shop" }, "/shop")).toEqual(["a"]);
  expect(requestRisks({ notes: [], folder: "/etc" }, "/shop")).toEqual(["Runs in /etc"]);
});

test("hidden characters are escaped, and lines and tabs stay", () => {
  expect(escapeInvisible("a\u202eb\r\n\té")).toBe("a\\u{202e}b\\u{d}\n\té");
});
