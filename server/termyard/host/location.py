"""The paths of a host's files, and the id of its installed build."""

import hashlib
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class HostLocation:
    folder: Path

    @property
    def socket(self) -> Path:
        return self.folder / "host.sock"

    @property
    def lock(self) -> Path:
        return self.folder / "host.lock"

    @property
    def log(self) -> Path:
        return self.folder / "host.log"

    @property
    def screens(self) -> Path:
        return self.folder / "screens"


def installed_build() -> str:
    """Hash the host's source on disk, to tell whether a running host is outdated."""
    digest = hashlib.sha256()
    for source in sorted(Path(__file__).parent.rglob("*.py")):
        digest.update(source.read_bytes())
    return digest.hexdigest()[:16]
