"""Checks that memory and file descriptors stay flat under long use, and under input that exceeds its limits."""

import random
import threading
from contextlib import suppress
from time import monotonic, perf_counter, sleep

import psutil

from tests.benchmarks.viewers import COLS, ROWS
from tests.support.tab import Tab

TERMINALS, NOISY, VIEWERS, MINUTES = 100, 10, 3, 10
# About 200 kB a second each, so that their scrollback is full within the first minute.
NOISE = "while :; do head -n 200 log; sleep 0.1; done\r"
REFUSALS = 50


def _footprint(server):
    processes = psutil.Process(server.process.pid), server.host
    return [f"{each.memory_info().rss / 1e6:.0f}" for each in processes] + [str(each.num_fds()) for each in processes]


def measure_soak(server):
    ids = [server.open_shell(cols=COLS, rows=ROWS)["id"] for _ in range(TERMINALS)]
    for id in ids[:NOISY]:
        server.type(id, NOISE)
    visits, ending = [], threading.Event()

    def keep_visiting(rng):
        while not ending.is_set():
            visits.append(_visit(server, rng.sample(ids[:NOISY], 4) + rng.sample(ids[NOISY:], 8), rng))

    print("\n| Minute | Server, MB | Host, MB | Server's descriptors | Host's descriptors |\n|---|---|---|---|---|")
    print(f"| 0 | {' | '.join(_footprint(server))} |")
    viewers = [threading.Thread(target=keep_visiting, args=(random.Random(seed),)) for seed in range(VIEWERS)]
    for viewer in viewers:
        viewer.start()
    for minute in range(1, MINUTES + 1):
        sleep(60)
        print(f"| {minute} | {' | '.join(_footprint(server))} |", flush=True)
    assert all(viewer.is_alive() for viewer in viewers)
    ending.set()
    for viewer in viewers:
        viewer.join()
    print(f"\n{len(visits)} visits received {sum(visits) / 1e9:.1f} GB.")


def _visit(server, ids, rng):
    """Views terminals briefly, and returns the bytes received.

    One visit in five sends no acks, and one in three drops its socket without closing it.
    """
    with Tab(server, acks=rng.random() > 0.2, max_queue=None) as tab:
        for channel, id in enumerate(ids):
            tab.attach(id, channel)
        server.hook(ids[-1], {"state": rng.choice(["working", "blocked", "done"])})
        leaves_at = monotonic() + rng.uniform(0.5, 4)
        with suppress(TimeoutError):
            while (left := leaves_at - monotonic()) > 0:
                tab.receive(left)
        if rng.random() < 1 / 3:
            tab.socket.close_socket()
        return sum(map(len, tab.output.values()))


def measure_refusals(server):
    id, body = server.open_shell()["id"], bytes(100 * 2**20)
    print(f"\n| {REFUSALS} bodies of 100 MiB | Slowest refusal, ms | Server afterwards, MB |\n|---|---|---|")
    print(f"| Before | | {_footprint(server)[0]} |")
    for path in ("/api/sessions", "/api/sessions/{id}/input", "/api/sessions/{id}/uploads?name=a", "/hooks/{id}"):
        times = []
        for number in range(REFUSALS):
            # Every other one doesn't announce its size.
            content = (body[at : at + 2**20] for at in range(0, len(body), 2**20)) if number % 2 else body
            started = perf_counter()
            assert server.api.post(path.format(id=id), content=content).status_code == 413
            times.append(perf_counter() - started)
        print(f"| `{path}` | {max(times) * 1000:.0f} | {_footprint(server)[0]} |", flush=True)
