"""Simulates the passing of time and clock steps, for a server's stored sessions or in this process."""

import re
import sqlite3
import time
from contextlib import closing
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

from termyard.model import clock


def fake_wall_clock(monkeypatch):
    """Returns the wall clock that the steady clock of this process now sees. It is off by its `shift`."""
    wall = SimpleNamespace(shift=timedelta(), monotonic=time.monotonic)
    wall.time = lambda: time.time() + wall.shift.total_seconds()
    wall.now = lambda: datetime.now(UTC) + wall.shift
    monkeypatch.setattr(clock, "time", wall)
    for name, value in vars(clock.SteadyClock()).items():
        monkeypatch.setattr(clock.CLOCK, name, value)
    return wall


def let_time_pass(server, duration):
    """Restarts the server, with every timestamp in its stored sessions moved back by `duration`."""
    _move_times(server, duration)
    server.start()


def set_clock_back(server, duration):
    """Restarts the server, with what it would have stored if the wall clock had been ahead by `duration` until now."""
    _move_times(server, -duration)
    with closing(sqlite3.connect(server.data / "termyard.db")) as database, database:
        statement = "UPDATE clock SET document = json_set(document, '$.offset', json_extract(document, '$.offset') + ?)"
        database.execute(statement, (duration.total_seconds(),))
    server.start()


def _move_times(server, duration):
    def earlier(found):
        return (datetime.fromisoformat(found[0]) - duration).isoformat()

    server.stop()
    with closing(sqlite3.connect(server.data / "termyard.db")) as database, database:
        for id, document in database.execute("SELECT id, document FROM sessions").fetchall():
            aged = re.sub(r"2\d{3}-\d\d-\d\dT\d\d:\d\d:\d\d", earlier, document)
            database.execute("UPDATE sessions SET document = ? WHERE id = ?", (aged, id))
