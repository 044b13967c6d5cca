import { expect, test } from "vitest";
import { describeFailure } from "./failure";

test("a failure is told in the server's words", async () => {
  const response = Response.json({ error: { code: "invalid", message: "No such folder." } }, { status: 422 });
  expect(await describeFailure(response)).toBe("No such folder.");
});

test("a proxy's own error page is told by its status", async () => {
  expect(await describeFailure(new Response("<h1>Bad Gateway</h1>", { status: 502 }))).toContain("502");
});
