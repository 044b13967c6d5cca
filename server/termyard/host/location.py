"""Where a host lives and which code it runs."""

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
    """A digest of the host's source on disk. It differs from a running host's after an upgrade that touched it."""
    digest = hashlib.sha256()
    for source in sorted(Path(__file__).parent.rglob("*.py")):
        digest.update(source.read_bytes())
    return digest.hexdigest()[:16]
