/** Tests the order of the inbox. */
import { expect, test } from "vitest";
import type { Session } from "#core";
import { nextInCycle, orderInbox } from "./order";

function session(id: string, hour: number, need?: "request" | "unread"): Session {
  const time = `2030-01-01T0${hour}:00:00Z`;
  const status = { since: time, unread: need === "unread", request: need === "request" ? { id } : null };
  return { id, project: "api", created_at: time, status } as Session;
}

const [read, finished, asking, working, late] = [
  session("read", 0),
  session("finished", 1, "unread"),
  session("asking", 2, "request"),
  session("working", 3),
  session("late", 4, "request"),
];
const ALL = [late, working, asking, finished, read];

test("the longest wait is on top, whether a request or unread output", () => {
  expect(orderInbox(ALL, [])).toEqual(["finished", "asking", "late"]);
});

test("pinned entries keep their places, also once closed or answered, and new requests follow them", () => {
  const pinned = ["closed", "working", "asking"];
  expect(orderInbox(ALL, pinned)).toEqual([...pinned, "finished", "late"]);
});

test("a cycle skips what has left the inbox, and then starts again", () => {
  let visited: string[] = [];
  const stops = [[finished, asking, late], ...Array(4).fill([asking, late]), [late], []].map((inbox) => {
    const step = nextInCycle(inbox, visited);
    visited = step.visited;
    return step.next?.id;
  });
  expect(stops).toEqual(["finished", "asking", "late", "asking", "late", "late", undefined]);
});
