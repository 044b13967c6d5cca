"""No acknowledged write is lost when the server is killed while several clients write."""

import random
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import httpx
import pytest

from tests.e2e.driver import add_note
from tests.support.wait import wait_until

KILLS = 50


class Counter:
    """Counts upwards in one stored field."""

    def __init__(self, write, read):
        self._write, self.read = write, read
        self.acknowledged = 0

    def step(self):
        self._write(self.acknowledged + 1).raise_for_status()
        self.acknowledged += 1

    def run_until_cut(self):
        with suppress(httpx.TransportError):
            while True:
                self.step()


def counters_in(server, id, note):
    api = server.api
    return {
        "place": Counter(
            lambda n: api.patch(f"/api/canvas/nodes/{id}", json={"x": n}), lambda: server.nodes()[id]["x"]
        ),
        "note": Counter(
            lambda n: api.put(f"/api/canvas/nodes/{note}/text", json={"text": f"{n}".ljust(20_000)}),
            lambda: server.nodes()[note]["text"],
        ),
        "title": Counter(
            lambda n: api.patch(f"/api/sessions/{id}", json={"title": f"{n}"}), lambda: server.session(id)["title"]
        ),
        "status": Counter(
            lambda n: server.hook(id, {"state": "working", "message": f"{n}"}),
            lambda: server.session(id)["status"]["reason"],
        ),
    }


@pytest.mark.timeout(600)
def test_no_acknowledged_change_is_lost(server):
    shell, rng = server.open_shell(), random.Random(0)
    counters = counters_in(server, shell["id"], add_note(server))

    for kill in range(KILLS):
        goals = {each: each.acknowledged + rng.randint(1, 6) for each in counters.values()}
        with ThreadPoolExecutor(len(counters)) as pool:
            writers = [pool.submit(each.run_until_cut) for each in counters.values()]
            try:
                wait_until(lambda goals=goals: all(each.acknowledged >= goal for each, goal in goals.items()))
            finally:
                server.kill()
        for writer in writers:
            writer.result()
        server.start()
        for name, counter in counters.items():
            # The write that was under way may have been stored too.
            assert int(counter.read()) - counter.acknowledged in (0, 1), f"The {name}, after kill {kill + 1}"

    assert server.session(shell["id"])["pid"] == shell["pid"]
    with closing(sqlite3.connect(server.data / "termyard.db")) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
