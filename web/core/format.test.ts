/** Tests how ages and paths are shortened. */
import { expect, test } from "vitest";
import { formatAge, shortenPath } from "./format";

test.each([
  [-90, "now"],
  [59, "now"],
  [60, "1m"],
  [3599, "59m"],
  [3600, "1h"],
  [86_400 * 3, "3d"],
])("%i seconds is %s", (seconds, age) => {
  expect(formatAge(seconds * 1000)).toBe(age);
});

test.each([
  ["/home/me", "~"],
  ["/home/me/api", "~/api"],
  ["/home/media", "/home/media"],
])("%s is shown as %s", (path, shown) => {
  expect(shortenPath(path, "/home/me")).toBe(shown);
});
