import { expect, test } from "vitest";
import type { Session, State } from "../api/types";
import { byUrgency } from "./urgency";

function session(id: string, state: State, hour: number, unread = false): Session {
  const time = `2030-01-01T0${hour}:00:00Z`;
  return { id, created_at: time, status: { state, unread, since: time } } as Session;
}

test("questions come first, then failures, then news, each with the longest wait on top", () => {
  const { urgent, others } = byUrgency([
    session("working", "working", 5),
    session("finished", "done", 1, true),
    session("short wait", "blocked", 4),
    session("read", "done", 0),
    session("failed", "error", 2, true),
    session("long wait", "waiting", 3),
  ]);
  expect(urgent.map(({ id }) => id)).toEqual(["long wait", "short wait", "failed", "finished"]);
  expect(others.map(({ id }) => id)).toEqual(["read", "working"]);
});
