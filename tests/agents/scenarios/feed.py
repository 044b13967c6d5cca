"""Records every session update from the server's WebSocket, with its time of arrival."""

import threading
import time
from collections import defaultdict
from contextlib import suppress
from typing import NamedTuple

from websockets.exceptions import ConnectionClosed

from tests.support.tab import Tab


class Update(NamedTuple):
    at: float
    session: dict

    @property
    def state(self):
        return self.session["status"]["state"]


class Feed:
    def __init__(self, server):
        self.server = server
        self.updates = defaultdict(list)  # By session.
        self.connect()

    def connect(self):
        self._tab = Tab(self.server)
        for session in self._tab.hello["sessions"]:
            self._record(session)
        self._reader = threading.Thread(target=self._read)
        self._reader.start()

    def close(self):
        self._tab.socket.close()
        self._reader.join()

    def _read(self):
        with suppress(ConnectionClosed):
            while True:
                self._tab.receive(timeout=None)
                if (message := self._tab.messages.pop())["type"] == "session":
                    self._record(message["session"])

    def _record(self, session):
        self.updates[session["id"]].append(Update(time.monotonic(), session))
