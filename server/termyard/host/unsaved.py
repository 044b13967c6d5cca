"""A terminal's output since its screen was last saved. The server keeps a copy, for the host after a crash."""

from termyard.host.protocol import Output

# This is several thousand lines. A terminal that prints more between two saves comes back with a gap.
MAX_BYTES = 512 * 1024


class UnsavedOutput:
    """The end of a terminal's output. A position counts the bytes that the terminal has ever printed."""

    def __init__(self, end: int = 0) -> None:
        self.end = end
        self._data = bytearray()

    def __len__(self) -> int:
        return len(self._data)

    @property
    def start(self) -> int:
        return self.end - len(self._data)

    def append(self, data: bytes) -> None:
        self.end += len(data)
        self._data += data
        if len(self._data) > MAX_BYTES:
            del self._data[:-MAX_BYTES]

    def merge(self, output: Output) -> None:
        """Add output that continues this, or else start again from it."""
        if output.start != self.end:
            self.end, self._data = output.start, bytearray()
        self.append(output.data)

    def drop_before(self, position: int) -> None:
        self._data = bytearray(self.since(position))

    def since(self, position: int) -> bytes:
        return bytes(self._data[max(0, position - self.start) :])
