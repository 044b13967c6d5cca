/** Tests the order of the session list. */
import { expect, test } from "vitest";
import type { Session } from "#core";
import { INBOX, nextInCycle, orderEntries, PROJECTS } from "./order";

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
  expect(orderEntries(ALL, ["api"], [])).toEqual([
    INBOX,
    "finished",
    "asking",
    "late",
    PROJECTS,
    "api",
    "read",
    "working",
  ]);
});

test("pinned entries keep their places, also once closed or answered, and new requests follow them", () => {
  const pinned = [INBOX, "closed", "working", "asking"];
  expect(orderEntries(ALL, ["api"], pinned)).toEqual([...pinned, "finished", "late", PROJECTS, "api", "read"]);
});

test("nothing moves while the pinned rows reach below the inbox", () => {
  const pinned = [INBOX, "finished", PROJECTS, "api", "read"];
  expect(orderEntries(ALL, ["api"], pinned)).toEqual([...pinned, "asking", "working", "late"]);
});

test("sessions lie under their project, and never under another while the list is pinned", () => {
  const sessions = [{ ...read, project: "web" }, working];
  const whole = [INBOX, PROJECTS, "api", "working", "web", "read"];
  expect(orderEntries(sessions, ["api", "web"], [])).toEqual(whole);
  expect(orderEntries(sessions, ["api", "web"], [INBOX, PROJECTS, "api", "web"])).toEqual(whole.toSpliced(3, 1));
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
