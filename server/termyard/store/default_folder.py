"""Which data folder is this machine's, when several machines share a home folder. Nothing is ever moved."""

import hashlib
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path

from termyard.store.folder import DataFolder, Use
from termyard.store.owner import Owner

OTHERS = "other-machines"


def known_folders(usual: Path) -> list[DataFolder]:
    return [DataFolder(path) for path in (usual, *sorted((usual / OTHERS).glob("*/")))]


def find_data_folder(usual: Path, machine: Owner | None = None) -> Path:
    """`usual` is the first machine's. A machine gets a new one only if none can be its own under an earlier name."""
    machine = machine or Owner.this_machine(usual)
    folders = sorted(known_folders(usual), key=lambda folder: folder.claimed_at(), reverse=True)
    use = cache(DataFolder.use)

    def is_left_by(is_us: Callable[[Owner], bool], folder: DataFolder) -> bool:
        return (owner := folder.owner()) is not None and is_us(owner) and use(folder) is Use.NONE

    rules: tuple[Callable[[DataFolder], bool], ...] = (
        lambda folder: (owner := folder.owner()) is not None and machine.is_same(owner),
        lambda folder: use(folder) is Use.HERE,
        lambda folder: is_left_by(machine.resembles, folder),
        lambda folder: folder.path == usual.resolve() and not folder.owner() and use(folder) is Use.NONE,
        lambda folder: is_left_by(machine.may_replace, folder),
    )
    if found := next((folder for holds in rules for folder in folders if holds(folder)), None):
        return found.path
    name = re.sub(r"[^\w-]", "_", machine.name.partition(".")[0])[:20]
    return usual / OTHERS / f"{name}-{hashlib.sha256(machine.model_dump_json().encode()).hexdigest()[:6]}"
