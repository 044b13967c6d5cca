"""A client of the PTY host that shares no code with it."""

import json
import socket
import struct
from contextlib import contextmanager

APPEARANCE = {"cols": 40, "rows": 5, "foreground": [255, 255, 255], "background": [0, 0, 0]}
HEADER = struct.Struct("!BII")


class RawHostClient:
    def __init__(self, connection):
        self.connection = connection
        self.frames = connection.makefile("rb")
        self.notices = []
        self.output = b""

    def send(self, kind, stream, payload):
        self.connection.sendall(HEADER.pack(kind, stream, len(payload)) + payload)

    def receive(self):
        kind, stream, length = HEADER.unpack(self.frames.read(HEADER.size))
        payload = self.frames.read(length)
        if kind == 1:
            self.output += payload
        elif stream == 0:
            self.notices.append(json.loads(payload))
        else:
            return json.loads(payload)
        return None

    def ask(self, type, **fields):
        self.send(0, 7, json.dumps({"type": type, **fields}).encode())
        while not (answer := self.receive()):
            pass
        return answer


@contextmanager
def connect_to_host(server):
    with socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(20)
        connection.connect(str(server.data / "host.sock"))
        yield RawHostClient(connection)
