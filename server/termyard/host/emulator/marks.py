"""Finds OSC 133, with which a shell marks its prompts and commands. Ghostty has no callback for it."""

import re
from collections.abc import Iterator

_PREFIX = b"\x1b]133;"
_LONGEST_MARK = 16 * 1024
# Only a command line makes a mark long, and its start is enough.
_KEPT_BYTES = 2048
_MARK = re.compile(rb"\x1b\]133;([^\x07\x1b]{0,%d})(?:\x07|\x1b\\)" % _LONGEST_MARK)


class MarkScanner:
    def __init__(self) -> None:
        self._tail = b""  # A mark may begin in one read and end in a later one.

    def split(self, data: bytes) -> Iterator[tuple[bytes, str | None]]:
        """Cut the data after each mark. Yield each part, with the body of the mark that ends it."""
        window = self._tail + data
        if _PREFIX not in window:
            self._tail = window[-len(_PREFIX) :]
            yield data, None
            return
        given, scanned = len(self._tail), 0
        for mark in _MARK.finditer(window):
            yield window[given : mark.end()], mark[1][:_KEPT_BYTES].decode(errors="replace")
            given = scanned = mark.end()
        unfinished = window.rfind(_PREFIX, max(scanned, len(window) - _LONGEST_MARK))
        self._tail = window[unfinished if unfinished >= 0 else max(scanned, len(window) - len(_PREFIX)) :]
        yield window[given:], None
