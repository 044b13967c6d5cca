/** Tests the pings that notice a dead connection. */
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { Heartbeat, PING_INTERVAL_MS } from "./heartbeat";

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

function start(backlog = () => 0) {
  const onDead = vi.fn();
  return { heartbeat: new Heartbeat({ ping() {}, backlog, onDead }), onDead };
}

test("a silent socket is dead within ten seconds", () => {
  const { onDead } = start();
  vi.advanceTimersByTime(10_000);
  expect(onDead).toHaveBeenCalledOnce();
});

test("a socket that answers stays alive", () => {
  const { heartbeat, onDead } = start();
  for (let beat = 0; beat < 20; beat++) {
    vi.advanceTimersByTime(PING_INTERVAL_MS);
    heartbeat.markAlive();
  }
  expect(onDead).not.toHaveBeenCalled();
});

test("a silent socket is alive for as long as a paste drains through it", () => {
  const drainedAt = Date.now() + 60_000;
  const { onDead } = start(() => Math.max(0, drainedAt - Date.now()));
  vi.advanceTimersByTime(60_000);
  expect(onDead).not.toHaveBeenCalled();
  vi.advanceTimersByTime(15_000);
  expect(onDead).toHaveBeenCalledOnce();
});

test("a stopped heartbeat leaves no timer", () => {
  const { heartbeat } = start();
  heartbeat.check();
  heartbeat.stop();
  expect(vi.getTimerCount()).toBe(0);
});
