"""The paths of a host's files, and the id of its installed build."""

import hashlib
import signal
import sys
from contextlib import suppress
from pathlib import Path
from typing import Self

# This asks a host to recreate its deleted socket. A host that doesn't know it ignores it.
LISTEN_AGAIN = signal.SIGURG


class HostLocation:
    def __init__(self, folder: Path, name: str = "host") -> None:
        self.folder = folder
        self.socket = folder / f"{name}.sock"
        self.lock = folder / f"{name}.lock"
        self.log = folder / "host.log"
        self.screens = folder / "screens"

    @property
    def old(self) -> Self:
        """Where a host that can't hand over keeps its terminals, while a new one takes its place."""
        return type(self)(self.folder, "old-host")

    def set_aside(self) -> None:
        """Move a running host to `old`. A lock and a socket follow their files."""
        with suppress(FileNotFoundError):  # An earlier server was killed between the two.
            self.lock.replace(self.old.lock)
        self.socket.replace(self.old.socket)


def installed_build() -> str:
    """Hash the host's source on disk and the Python that runs it, to tell whether a running host is outdated."""
    digest = hashlib.sha256(repr((sys.prefix, sys.version)).encode())
    for source in sorted(Path(__file__).parent.rglob("*.py")):
        digest.update(source.read_bytes())
    return digest.hexdigest()[:16]
