"""Sets the wall clock of a running server and of all that it starts, with libfaketime."""

from pathlib import Path

from termyard.store.files import write_private


class WallClock:
    """Create it before the server starts. The library must be loaded afresh, so the server is not forked."""

    def __init__(self, server):
        (library,) = Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1")
        self._file = server.root / "clock"
        self.env = {
            "LD_PRELOAD": str(library),
            "FAKETIME_TIMESTAMP_FILE": str(self._file),
            "FAKETIME_NO_CACHE": "1",
            "FAKETIME_DONT_FAKE_MONOTONIC": "1",
            "NO_FAKE_STAT": "1",
        }
        server.env |= self.env
        server.may_fork = False
        self.set(minutes=0)

    def set(self, *, minutes):
        write_private(self._file, f"{minutes * 60:+d}\n")
