"""A WebSocket client that stands for a browser tab. It uses only the documented messages of `/ws`."""

import json
from collections import defaultdict

from websockets.sync.client import connect

ACK_BYTES = 32 * 1024


class Tab:
    def __init__(self, server, *, acks=True, **options):
        options.setdefault("additional_headers", {"Authorization": server.api.headers["Authorization"]})
        self.socket = connect(f"ws://127.0.0.1:{server.port}/ws", proxy=None, close_timeout=1, **options).__enter__()
        self.acks = acks
        self.messages = []
        self.output = defaultdict(bytearray)  # By channel, since its last reset.
        self.unacked = defaultdict(int)
        self.hello = self.wait_for("hello")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.socket.close()

    def send(self, type, **fields):
        self.socket.send(json.dumps({"type": type, **fields}))

    def attach(self, session, channel=1):
        self.send("attach", channel=channel, session=session)
        return self.wait_for("reset", channel=channel)

    def type(self, keys, channel=1):
        self.socket.send(channel.to_bytes(4) + keys)

    def ack(self, channel=1):
        self.send("ack", channel=channel, bytes=self.unacked.pop(channel, 0))

    def receive(self, timeout=20):
        frame = self.socket.recv(timeout)
        if isinstance(frame, str):
            self.messages.append(message := json.loads(frame))
            if message["type"] == "reset":
                self.output[message["channel"]].clear()
            return
        channel = int.from_bytes(frame[:4])
        self.output[channel] += frame[4:]
        self.unacked[channel] += len(frame) - 4
        if self.acks and self.unacked[channel] >= ACK_BYTES:
            self.ack(channel)

    def wait_for(self, type, where=lambda message: True, **fields):
        """Removes and returns the first matching message, waiting for one if necessary."""
        while True:
            for message in self.messages:
                if message.items() >= {"type": type, **fields}.items() and where(message):
                    self.messages.remove(message)
                    return message
            self.receive()

    def wait_for_output(self, text, channel=1):
        searched = 0
        while self.output[channel].find(text, searched) < 0:
            before = len(self.output[channel])
            self.receive()
            searched = max(0, before - len(text)) if len(self.output[channel]) >= before else 0
        return bytes(self.output[channel])
