"""The paths of a host's files, and the id of its installed build."""

import hashlib
from pathlib import Path


class HostLocation:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.socket = folder / "host.sock"
        self.lock = folder / "host.lock"
        self.log = folder / "host.log"
        self.screens = folder / "screens"


def installed_build() -> str:
    """Hash the host's source on disk, to tell whether a running host is outdated."""
    digest = hashlib.sha256()
    for source in sorted(Path(__file__).parent.rglob("*.py")):
        digest.update(source.read_bytes())
    return digest.hexdigest()[:16]
