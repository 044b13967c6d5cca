"""The one WebSocket client that measures both servers. It has no threads or tasks, so it adds little to either."""

import selectors
import socket

from websockets.client import ClientProtocol
from websockets.frames import Frame, Opcode
from websockets.protocol import State
from websockets.uri import parse_uri

READ_BYTES = 256 * 1024
TIMEOUT_SECONDS = 60


class Connection:
    def __init__(self, url, on_binary, on_text=None, *, headers=(), subprotocols=None):
        uri = parse_uri(url)
        self.socket = socket.create_connection((uri.host, uri.port))
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._handlers = {Opcode.BINARY: on_binary, Opcode.TEXT: on_text}
        self._protocol = ClientProtocol(uri, subprotocols=subprotocols, max_size=None)
        request = self._protocol.connect()
        request.headers.update(headers)
        self._protocol.send_request(request)
        self._flush()
        while self._protocol.state is State.CONNECTING:
            self.read(READ_BYTES)

    def send(self, frame):
        if isinstance(frame, str):
            self._protocol.send_text(frame.encode())
        else:
            self._protocol.send_binary(frame)
        self._flush()

    def read(self, limit):
        data = self.socket.recv(limit)
        assert data, "The server closed the socket."
        self._protocol.receive_data(data)
        for event in self._protocol.events_received():
            if isinstance(event, Frame) and (handler := self._handlers.get(event.opcode)):
                assert event.fin
                handler(event.data)
        self._flush()
        return len(data)

    def _flush(self):
        for data in self._protocol.data_to_send():
            self.socket.sendall(data)


class Terminal:
    def __init__(self, type):
        self.type = type
        self.received = 0
        self.tail = b""
        self.kept = None  # Set it to a list to keep what arrives.

    def show(self, data):
        self.received += len(data)
        self.tail = (self.tail + data[-64:])[-64:]
        if self.kept is not None:
            self.kept.append(data)


class Client:
    """Stands for one browser: a single thread that reads all of its sockets."""

    def __init__(self):
        self._selector = selectors.DefaultSelector()

    def connect(self, *args, **options):
        connection = Connection(*args, **options)
        self._selector.register(connection.socket, selectors.EVENT_READ, connection)
        return connection

    def read(self, timeout=TIMEOUT_SECONDS, limit=READ_BYTES):
        return sum(key.data.read(limit) for key, _ in self._selector.select(timeout))

    def read_until(self, terminal, ending):
        while not terminal.tail.endswith(ending):
            assert self.read(), f"Nothing came after {terminal.tail!r}."

    def close(self):
        for key in list(self._selector.get_map().values()):
            key.fileobj.close()
        self._selector.close()
