"""Termyard and ttyd behind one interface. Each gives terminals that run the same bash, at the same size."""

import json
import subprocess
from contextlib import contextmanager

from tests.benchmarks.client import Client, Terminal
from tests.support.daemons import free_port, is_listening
from tests.support.tab import ACK_BYTES
from tests.support.wait import wait_until

COLS, ROWS = 120, 40
PROMPT = b"$ "


class Viewer:
    """One browser's connection to a server. Its terminals end when it closes."""

    def __init__(self):
        self.client = Client()

    def shell(self):
        terminal = self._open()
        terminal.type(b"echo he''re\r")
        while b"here" not in terminal.tail or not terminal.tail.endswith(PROMPT):
            assert self.client.read()
        return terminal

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.client.close()


class TermyardViewer(Viewer):
    """All terminals share one socket, and are acknowledged as the page does it."""

    def __init__(self, server, machine="local"):
        super().__init__()
        self._machine = machine
        self._server = server
        self._sessions, self._terminals, self._acked = [], [], []
        headers = {"Authorization": server.api.headers["Authorization"]}
        self._connection = self.client.connect(f"ws://127.0.0.1:{server.port}/ws", self._receive, headers=headers)

    def __exit__(self, *_):
        super().__exit__()
        for id in self._sessions:
            self._server.api.delete(f"/api/sessions/{id}").raise_for_status()

    def _open(self):
        channel = len(self._sessions)
        self._sessions.append(self._server.open_shell(machine=self._machine, cwd="~", cols=COLS, rows=ROWS)["id"])
        self._terminals.append(Terminal(lambda keys: self._connection.send(channel.to_bytes(4) + keys)))
        self._acked.append(0)
        self._connection.send(json.dumps({"type": "attach", "channel": channel, "session": self._sessions[-1]}))
        while not self._terminals[-1].received:
            assert self.client.read()
        return self._terminals[-1]

    def _receive(self, frame):
        channel = int.from_bytes(frame[:4])
        terminal = self._terminals[channel]
        terminal.show(frame[4:])
        if (unacked := terminal.received - self._acked[channel]) >= ACK_BYTES:
            self._acked[channel] = terminal.received
            self._connection.send(json.dumps({"type": "ack", "channel": channel, "bytes": unacked}))


class TtydViewer(Viewer):
    """Each terminal has a socket of its own."""

    def __init__(self, port):
        super().__init__()
        self._port = port

    def _open(self):
        terminal = Terminal(lambda keys: connection.send(b"0" + keys))
        connection = self.client.connect(
            f"ws://127.0.0.1:{self._port}/ws",
            lambda frame: frame[:1] == b"0" and terminal.show(frame[1:]),
            subprotocols=["tty"],
        )
        connection.send(json.dumps({"AuthToken": "", "columns": COLS, "rows": ROWS}))
        self.client.read_until(terminal, PROMPT)
        return terminal


@contextmanager
def run_ttyd(executable, server):
    """Runs ttyd with the server's home folder and environment, and yields its port."""
    port = free_port()
    # The DOM renderer, as in our page. Its default, WebGL, is slower where there is no GPU.
    argv = [executable, "-W", "-i", "127.0.0.1", "-p", str(port), "-t", "rendererType=dom", "/bin/bash", "-l"]
    ttyd = subprocess.Popen(argv, env=server.env, cwd=server.home, stderr=subprocess.DEVNULL)
    try:
        wait_until(lambda: is_listening(port))
        yield port
    finally:
        ttyd.terminate()
        ttyd.wait()
