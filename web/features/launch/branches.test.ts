/** Tests how branch names are checked. */
import { expect, test } from "vitest";
import { branchNameError } from "./branches";

test("a name that git would refuse is an error", () => {
  for (const name of ["a b", "-a", "a..b", "a/", "a.lock", "a/.b", "HEAD", "Main", "main/x"])
    expect(branchNameError(name, ["main"]), name).not.toBeNull();
  for (const name of ["fix/é", "main-2", "v1.2"]) expect(branchNameError(name, ["main"]), name).toBeNull();
});
