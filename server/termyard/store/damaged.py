"""The folder `damaged`, in which files and rows that can't be read are kept for the user."""

import hashlib
import json
import os
import re
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from termyard.store.files import write_private

MAX_KEPT_FILES = 10


class KeptRow(NamedTuple):
    file: Path
    id: str
    document: str
    # The format of the database that it is from.
    version: int


class DamagedFolder:
    """Every method blocks on the disk."""

    def __init__(self, data_folder: Path) -> None:
        self.path = data_folder / "damaged"
        self.rows = self.path / "rows"

    def kept_files(self) -> list[Path]:
        """Return a folder for each file that has been kept, oldest first."""
        return sorted(self.path.glob("[0-9]*/"))

    def kept_rows(self) -> list[Path]:
        return sorted(self.rows.glob("*.txt"))

    def is_empty(self) -> bool:
        return not (self.kept_files() or self.kept_rows())

    def keep_files(self, *files: Path) -> Path | None:
        """Move those of the files that exist into a new folder here, and return that."""
        if not (found := list(filter(os.path.exists, files))):
            return None
        self.path.mkdir(mode=0o700, exist_ok=True)
        # The first is the likeliest to hold something that the user lacks.
        for folder in self.kept_files()[1 : 2 - MAX_KEPT_FILES]:
            shutil.rmtree(folder, ignore_errors=True)
        folder = Path(tempfile.mkdtemp(dir=self.path, prefix=time.strftime("%Y-%m-%d-%H%M%S-")))
        try:
            for file in found:
                shutil.move(file, folder)
        finally:
            with suppress(OSError):  # It is not empty.
                folder.rmdir()
        return folder

    def keep_row(self, table: str, id: str, document: bytes, version: int) -> None:
        """Write a row to a file that can be edited: its table, id and format on the first line, then its JSON."""
        text = f"{json.dumps([table, id, version])}\n{document.decode(errors='surrogateescape')}"
        digest = hashlib.sha256(text.encode(errors="surrogateescape")).hexdigest()[:8]
        name = re.sub(r"[^\w.-]", "_", f"{table}-{id}", flags=re.ASCII)[:80].lstrip(".")
        self.path.mkdir(mode=0o700, exist_ok=True)
        write_private(self.rows / f"{name}-{digest}.txt", text, durable=True)

    def read_rows(self, table: str) -> Iterator[KeptRow]:
        """Yield the rows that have been set aside from a table."""
        for file in self.kept_rows():
            with suppress(OSError, ValueError, TypeError):
                header, _, document = file.read_text(encoding="utf-8-sig").partition("\n")
                own_table, id, version = json.loads(header)
                if own_table == table and isinstance(id, str):
                    yield KeptRow(file, id, document.strip(), int(version))
