"""Simulates the passing of time for a server's stored sessions."""

import re
import sqlite3
from contextlib import closing
from datetime import datetime


def let_time_pass(server, duration):
    """Restarts the server, with every timestamp in its stored sessions moved back by `duration`."""

    def earlier(time):
        return (datetime.fromisoformat(time[0]) - duration).isoformat()

    server.stop()
    with closing(sqlite3.connect(server.data / "termyard.db")) as database, database:
        for id, document in database.execute("SELECT id, document FROM sessions").fetchall():
            aged = re.sub(r"2\d{3}-\d\d-\d\dT\d\d:\d\d:\d\d", earlier, document)
            database.execute("UPDATE sessions SET document = ? WHERE id = ?", (aged, id))
    server.start()
