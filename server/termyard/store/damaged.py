"""The folder `damaged`, in which files and rows that can't be read are kept for the user."""

import hashlib
import json
import re
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from termyard.store.files import write_private

MAX_KEPT_FILES = 10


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

    def keep_file(self, file: Path, *companions: Path) -> Path:
        """Move a file here, with those of its companions that exist. Return its new path."""
        self.path.mkdir(mode=0o700, exist_ok=True)
        # The first is the likeliest to hold something that the user lacks.
        for folder in self.kept_files()[1 : 2 - MAX_KEPT_FILES]:
            shutil.rmtree(folder, ignore_errors=True)
        folder = Path(tempfile.mkdtemp(dir=self.path, prefix=time.strftime("%Y-%m-%d-%H%M%S-")))
        kept = file.rename(folder / file.name)
        for companion in companions:
            with suppress(FileNotFoundError):
                companion.rename(folder / companion.name)
        return kept

    def keep_row(self, table: str, id: str, document: bytes) -> None:
        """Write a row to a file that can be edited: its table and id on the first line, and then its document."""
        text = f"{json.dumps([table, id])}\n{document.decode(errors='surrogateescape')}"
        digest = hashlib.sha256(text.encode(errors="surrogateescape")).hexdigest()[:8]
        name = re.sub(r"[^\w.-]", "_", f"{table}-{id}", flags=re.ASCII)[:80].lstrip(".")
        self.path.mkdir(mode=0o700, exist_ok=True)
        write_private(self.rows / f"{name}-{digest}.txt", text, durable=True)

    def read_rows(self, table: str) -> Iterator[tuple[Path, str, str]]:
        """Yield the file, id and document of each row that has been set aside from a table."""
        for file in self.kept_rows():
            with suppress(OSError, ValueError, TypeError):
                header, _, document = file.read_text(encoding="utf-8-sig").partition("\n")
                own_table, id = json.loads(header)
                if own_table == table and isinstance(id, str):
                    yield file, id, document
