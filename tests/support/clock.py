"""Simulates the passing of time for a server's stored sessions."""

import re
import sqlite3
from contextlib import closing
from datetime import datetime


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
    def earlier(time):
        return (datetime.fromisoformat(time[0]) - duration).isoformat()

    server.stop()
    with closing(sqlite3.connect(server.data / "termyard.db")) as database, database:
        for id, document in database.execute("SELECT id, document FROM sessions").fetchall():
            aged = re.sub(r"2\d{3}-\d\d-\d\dT\d\d:\d\d:\d\d", earlier, document)
            database.execute("UPDATE sessions SET document = ? WHERE id = ?", (aged, id))
