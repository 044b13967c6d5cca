/** Tests how a failed call becomes a message. */
import { expect, test } from "vitest";
import { apiErrorOf } from "./errors";

test("an error has the server's message", async () => {
  const response = Response.json({ error: { code: "invalid", message: "No such folder." } }, { status: 422 });
  expect(await apiErrorOf(response)).toMatchObject({ message: "No such folder.", status: 422, code: "invalid" });
});

test("a proxy's error page is described by its status", async () => {
  const apiError = await apiErrorOf(new Response("<h1>Bad Gateway</h1>", { status: 502 }));
  expect(apiError.message).toContain("502");
});
