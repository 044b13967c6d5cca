"""Measures whether the snapshot of one huge terminal holds up another terminal."""

import time
from concurrent.futures import ThreadPoolExecutor
from statistics import median

from tests.support.fakes import run_python
from tests.support.tab import Tab
from tests.support.wait import wait_until

# It fills the scrollback, with a change of colour every few cells.
HUGE = r"""
for line in range(10_200):
    print("".join(f"\x1b[38;5;{(line + x) % 200 + 16}mword " for x in range(60)))
print("filled")
while input():
    print("changed")
"""
ROUNDS = 5


def measure_snapshot(server):
    huge = run_python(server, HUGE, cols=320, rows=50)
    server.wait_for_text(huge, "filled", timeout=120)
    other = server.open_shell()["id"]
    server.type(other, "seq 2000; stty raw -echo; echo re''ady; cat\r")
    server.wait_for_text(other, "ready")
    saved = server.data / "screens" / huge
    wait_until(saved.exists, timeout=120)

    def attach_to_huge():
        with Tab(server, max_size=None) as tab:
            tab.attach(huge)
            tab.wait_for_output(b"filled")

    def save_huge():
        before = saved.stat().st_mtime_ns
        server.type(huge, "x\r")
        wait_until(lambda: saved.stat().st_mtime_ns != before, timeout=120)

    with Tab(server) as tab, ThreadPoolExecutor(1) as pool:
        tab.attach(other)
        tab.wait_for_output(b"ready")

        def echo():
            tab.output[1].clear()
            tab.type(b"\r")
            tab.wait_for_output(b"\r")

        def attach():
            tab.attach(other, channel=2)
            tab.wait_for_output(b"ready", channel=2)
            tab.send("detach", channel=2)

        def longest(step, work):
            working, seconds = pool.submit(work), []
            while not working.done():
                seconds.append(_time(step))
                time.sleep(0.01)
            working.result()
            return max(seconds) * 1000

        steps = {
            "Keystroke echo": echo,
            "Reading the screen": lambda: server.screen(other),
            "Reading the scrollback": lambda: server.screen(other, scrollback=True),
            "Attaching a viewer": attach,
        }
        print(f"\nThe snapshot has {saved.stat().st_size / 1e6:.1f} MB, and takes {_time(attach_to_huge):.1f} s.")
        print("\n| Longest wait, ms | For a quiet second | During the snapshot | During a save |\n|---|---|---|---|")
        for name, step in steps.items():
            works = ((lambda: time.sleep(1), ROUNDS), (attach_to_huge, ROUNDS), (save_huge, 1))
            cells = (median(longest(step, work) for _ in range(rounds)) for work, rounds in works)
            print(f"| {name} | {' | '.join(f'{each:.0f}' for each in cells)} |", flush=True)


def _time(step):
    started = time.perf_counter()
    step()
    return time.perf_counter() - started
