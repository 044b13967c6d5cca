/** Tests how the sidebar groups sessions by task. */
import { expect, test } from "vitest";
import type { Session, Task } from "#core";
import { outlineOf } from "./outline";

const at = (hour: number) => `2030-01-01T0${hour}:00:00Z`;
const session = (id: string, hour: number) => ({ id, created_at: at(hour) }) as Session;
const attempt = (agent: string | null, ...sessions: string[]) => ({ session: agent, sessions });
const task = (id: string, hour: number, ...attempts: object[]) => ({ id, created_at: at(hour), attempts }) as Task;

function sketch(tasks: Task[], sessions: Session[]): string[] {
  return outlineOf(tasks, sessions).map(({ task, session, others }) =>
    [task?.id, session?.id, ...others.map(({ id }) => `>${id}`)].filter(Boolean).join(" "),
  );
}

test("an only agent shares its task's row, and several are listed with their own shells", () => {
  const sessions = [session("a", 3), session("sh", 2), session("plain", 4), session("b", 6), session("c", 5)];
  const tasks = [task("two", 5, attempt("b", "b", "late"), attempt("c", "c")), task("one", 1, attempt("a", "sh", "a"))];
  expect(sketch(tasks, [...sessions, session("late", 7)])).toEqual(["one a >sh", "plain", "two >b >late >c"]);
});

test("a task whose agent is closed, or is in another project, still has its row", () => {
  const tasks = [task("closed", 1, attempt(null, "sh")), task("moved", 2, attempt("away", "away"))];
  expect(sketch(tasks, [session("sh", 3)])).toEqual(["closed >sh", "moved"]);
});
