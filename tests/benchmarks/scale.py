"""Measures the launch time, memory and idle CPU of 20 to 200 terminals."""

from statistics import median
from time import perf_counter, sleep

import psutil

from tests.benchmarks.viewers import COLS, ROWS

STEPS = (20, 50, 100, 150, 200)
IDLE_SECONDS = 20
FILL = "head -n 12000 log; echo fil''led\r"


def measure_scale(server):
    processes = [psutil.Process(server.process.pid), server.host]

    def megabytes():
        return sum(process.memory_info().rss for process in processes) / 1e6

    def cpu_seconds():
        return sum(sum(process.cpu_times()[:2]) for process in processes)

    def settle():
        """Waits until screens are saved and scrollback is compressed."""
        sleep(20)
        before = 0
        while cpu_seconds() - before > 0.05:
            before = cpu_seconds()
            sleep(3)

    print("\n| Terminals | Launch, median of the last 20 | Server and host memory |\n|---|---|---|")
    ids, launches = [], []
    for count in STEPS:
        while len(ids) < count:
            started = perf_counter()
            ids.append(server.open("shell", cols=COLS, rows=ROWS)["id"])
            launches.append(perf_counter() - started)
            server.wait_for_text(ids[-1], "$")
        print(f"| {count} | {median(launches[-20:]) * 1000:.0f} ms | {megabytes():.0f} MB |")

    settle()
    before = cpu_seconds()
    sleep(IDLE_SECONDS)
    print(f"\n{len(ids)} idle terminals: {megabytes():.0f} MB, {(cpu_seconds() - before) / IDLE_SECONDS:.2%} of a core")

    peak = 0
    for id in ids:
        server.type(id, FILL)
        server.wait_for_text(id, "filled")
        peak = max(peak, megabytes())
    settle()
    print(f"{len(ids)} with full scrollback: {megabytes():.0f} MB at rest, {peak:.0f} MB at most while they filled")
    assert len(server.screen(ids[0], scrollback=True).splitlines()) >= 10_000
