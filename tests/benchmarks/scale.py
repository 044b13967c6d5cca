"""Measures the memory and idle CPU of 200 terminals, empty and with full scrollback."""

from time import sleep

import psutil

from tests.benchmarks.viewers import COLS, ROWS

TERMINALS = 200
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

    ids = [server.open_shell(cols=COLS, rows=ROWS)["id"] for _ in range(TERMINALS)]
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
