"""Installs and removes our files in the folder of a CLI that takes no hooks at launch. Blocking."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from termyard.agents.backend import Backend
from termyard.agents.status_sources import INTEGRATION_MARK
from termyard.launch.environment import Environment
from termyard.model.errors import Conflict
from termyard.store.files import write_private

MAX_OWN_BYTES = 1024 * 1024
PATHS = TypeAdapter(list[Path])


class Integration:
    def __init__(
        self, backend: Backend, env: Environment, mcp_servers: list[str], accounts: list[Path], created_file: Path
    ) -> None:
        """`created_file` lists the folders that we created, so that the user's own are never removed."""
        self.backend = backend
        self._created_file = created_file
        hooks, layout = backend.hooks, backend.accounts
        find_folder = (hooks and hooks.find_folder) or (layout and layout.folder_in)
        texts = {
            **(hooks.integration if hooks else {}),
            **(backend.mcp.integration(mcp_servers) if backend.mcp else {}),
        }
        self.files = {_real(find_folder(env) / name): text for name, text in texts.items()} if find_folder else {}
        shared = [account / name for account in accounts for name in (layout.shared if layout else ())]
        self._links = [path for path in shared if path.is_symlink()]
        for account in accounts:
            for name, text in texts.items():
                # A shared folder that the account still lacks is linked to the user's own at its next launch.
                if all(os.path.lexists(each) for each in shared if (account / name).is_relative_to(each)):
                    self.files[_real(account / name)] = text

    def own_files(self) -> list[Path]:
        return [path for path in self.files if INTEGRATION_MARK in _read(path)]

    def foreign_files(self) -> list[Path]:
        return [path for path in self.files if os.path.lexists(path) and INTEGRATION_MARK not in _read(path)]

    def is_current(self) -> bool:
        return all(_read(path) == text for path, text in self.files.items())

    def install(self) -> Iterator[Path]:
        """Write the files, and yield each one written."""
        missing = {folder for path in self.files for folder in path.parents if not folder.is_dir()}
        if foreign := [*self.foreign_files(), *filter(os.path.lexists, missing)]:
            raise Conflict(f"{foreign[0]} is in the way, and is not Termyard's. Nothing was written.")
        if missing:
            self._save_created(self._created() | missing)
        for path, text in self.files.items():
            if _read(path) != text:
                write_private(path, text)
                yield path

    def remove(self) -> Iterator[Path]:
        """Delete the files, and yield each one deleted."""
        for path in self.own_files():
            path.unlink()
            yield path
        created, parents = self._created(), {folder for path in self.files for folder in path.parents}
        ours = parents & created
        for folder in sorted(ours, reverse=True):
            with suppress(OSError):  # It is not empty.
                folder.rmdir()
        for link in self._links:
            if not link.exists() and link.resolve() in ours:
                link.unlink()
        if created:
            self._save_created({folder for folder in created if folder.exists()})

    def _created(self) -> set[Path]:
        with suppress(FileNotFoundError, ValidationError):
            return set(PATHS.validate_json(self._created_file.read_bytes()))
        return set()

    def _save_created(self, folders: set[Path]) -> None:
        write_private(self._created_file, PATHS.dump_json(sorted(folders), indent=2).decode())


def _real(path: Path) -> Path:
    """Resolve links in the parent only, since the file itself must not be one."""
    return Path(os.path.realpath(path.parent), path.name)


def _read(path: Path) -> str:
    with suppress(OSError, UnicodeError):
        if path.is_file() and not path.is_symlink() and path.stat().st_size < MAX_OWN_BYTES:
            return path.read_text()
    return ""
