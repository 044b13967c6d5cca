/** Tests how branch names are suggested and checked. */
import { expect, test } from "vitest";
import { branchNameError, suggestBranch } from "./branches";

test("a name comes from the prompt or the agent, and is free here and on the remotes", () => {
  expect(suggestBranch("Please fix the café's log-in page, then test it", "claude", [], [])).toBe("fix-cafés-log-page");
  expect(suggestBranch("Fix it", "claude", ["fix/old"], ["origin/fix-2"])).toBe("fix-3");
  expect(suggestBranch(" ?! ", "claude", ["Claude-1"], [])).toBe("claude-2");
});

test("a name that git would refuse is an error", () => {
  for (const name of ["a b", "-a", "a..b", "a/", "a.lock", "a/.b", "HEAD", "Main", "main/x"])
    expect(branchNameError(name, ["main"]), name).not.toBeNull();
  for (const name of ["fix/é", "main-2", "v1.2"]) expect(branchNameError(name, ["main"]), name).toBeNull();
});
