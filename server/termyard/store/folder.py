"""The data folder: its layout, its locks, and which folder belongs to this machine."""

import hashlib
import os
import re
import secrets
import socket
import stat
import time
from collections.abc import Callable
from contextlib import suppress
from enum import Enum, auto
from functools import cache, cached_property
from pathlib import Path

import psutil
from pydantic import BaseModel, ValidationError

from termyard.model.errors import BadUsage, Conflict, Unavailable
from termyard.model.settings import MIN_TOKEN_LENGTH
from termyard.store.files import write_private
from termyard.store.owner import MachineIdentity
from termyard.store.processes import find_server, is_locked, lock_holder, process_in

# A socket's path must fit in 104 bytes on macOS, and this leaves room for its name.
MAX_SOCKET_FOLDER_BYTES = 88
# A process writes its pid shortly after it takes its lock.
WAIT_SECONDS, POLL_SECONDS = 0.5, 0.02
# Other machines that share the home folder keep their data folders in this subfolder.
OTHERS = "other-machines"


class FolderUse(Enum):
    """Where a folder's server or PTY host runs."""

    NONE = auto()
    HERE = auto()
    ELSEWHERE = auto()


class RunningServer(BaseModel):
    """How commands on this machine reach the server. `key` works as the access token until the server stops."""

    pid: int
    key: str
    # A hub started it because no server was running, so it stops when the user starts one.
    gives_way: bool = False


class DataFolder:
    """The paths in one data folder, and its locks. Every method blocks on the disk."""

    def __init__(self, path: Path) -> None:
        self.path = path.resolve()
        self.database = self.path / "termyard.db"
        self.sessions = self.path / "sessions"
        self.runs = self.path / "runs"
        self.uploads = self.path / "uploads"
        self.conversations = self.path / "conversations"
        self.programs = self.path / "bin"
        self.accounts = self.path / "accounts"
        self.catalog = self.path / "catalog"
        self.token = self.path / "token"
        self.log = self.path / "server.log"
        self.lock = self.path / "server.lock"
        self.server_file = self.path / "server.json"
        self._host_lock = self.path / "host.lock"
        self._old_host_lock = self.path / "old-host.lock"
        self.owner_file = self.path / "machine.json"
        self.fingerprint = hashlib.sha256(bytes(self.path)).hexdigest()[:16]

    @cached_property
    def short_path(self) -> Path:
        return self.shorten()

    def shorten(self) -> Path:
        """Return a stable path to the folder that is short enough for a socket."""
        if len(bytes(self.path)) <= MAX_SOCKET_FOLDER_BYTES:
            return self.path
        # This avoids $TMPDIR, which differs between a service and a login.
        links = Path(f"/tmp/termyard-{os.getuid()}")
        links.mkdir(mode=0o700, exist_ok=True)
        found = links.lstat()
        if not stat.S_ISDIR(found.st_mode) or found.st_uid != os.getuid() or found.st_mode & 0o077:
            raise Conflict(f"{links} is not a private folder of yours. Remove it, or use a shorter --data-dir.")
        link = links / self.fingerprint
        if not link.is_symlink():
            link.symlink_to(self.path)
        os.utime(link, follow_symlinks=False)  # Cleaners of /tmp delete by age.
        return link

    @property
    def socket(self) -> Path:
        return self.short_path / "server.sock"

    def is_listening(self) -> bool:
        with socket.socket(socket.AF_UNIX) as probe:
            probe.settimeout(WAIT_SECONDS)
            return probe.connect_ex(str(self.socket)) == 0

    def create(self) -> None:
        try:
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.path.chmod(0o700)
            self.lock.touch(mode=0o600)
        except OSError as error:
            raise BadUsage(f"{self.path} cannot be the data folder: {error.strerror}.") from None

    def running_server(self) -> RunningServer | None:
        """Return the server that holds the lock. It may be on another machine: use `server_process` for its pid."""
        with suppress(FileNotFoundError, ValidationError):
            if is_locked(self.lock):
                return RunningServer.model_validate_json(self.server_file.read_bytes())
        return None

    def require_server(self) -> RunningServer:
        if server := self.running_server():
            return server
        if self.is_listening():
            raise Unavailable(f"The server is running, but can't write {self.server_file}. Its disk may be full.")
        raise Unavailable(f"No server is running on {self.path}. Start one with `termyard serve`.")

    def server_process(self) -> psutil.Process | None:
        """Return this machine's server of the folder, even if its files have been deleted."""
        holder = lock_holder(self.lock, server.pid) if (server := self.running_server()) else None
        return holder or find_server(self.lock, self.socket)

    def host_process(self) -> psutil.Process | None:
        return process_in(self._host_lock)

    def old_host_process(self) -> psutil.Process | None:
        """Return a host of an earlier release, which keeps its terminals beside the current host."""
        return process_in(self._old_host_lock)

    def use(self) -> FolderUse:
        deadline = time.monotonic() + WAIT_SECONDS
        while any(map(is_locked, (self.lock, self._host_lock, self._old_host_lock))):
            if self.server_process() or self.host_process() or self.old_host_process():
                return FolderUse.HERE
            if time.monotonic() > deadline:
                return FolderUse.ELSEWHERE
            time.sleep(POLL_SECONDS)
        return FolderUse.NONE

    def require_local(self) -> None:
        if self.use() is FolderUse.ELSEWHERE:
            name = f", {owner.name}" if (owner := self.owner()) else ""
            raise Conflict(
                f"The data folder {self.path} is in use on another machine or in another container{name}. "
                "Run this there. To run a server here too, give it no data folder, or another one."
            )

    def owner(self) -> MachineIdentity | None:
        """Return the machine that last ran a server on this folder."""
        with suppress(OSError, ValueError):
            return MachineIdentity.model_validate_json(self.owner_file.read_bytes())
        return None

    def claimed_at(self) -> float:
        with suppress(OSError):
            return self.owner_file.stat().st_mtime
        return 0

    def stored_token(self) -> str:
        if not self.token.exists():
            return self.renew_token()
        token = self.token.read_text(encoding="utf-8-sig", errors="replace").strip()
        # A power cut can fill a file with zeros, which anyone could guess.
        if len(token) < MIN_TOKEN_LENGTH or not token.isprintable() or "\ufffd" in token:
            fault = f"is under {MIN_TOKEN_LENGTH} characters, or is not text"
            raise BadUsage(f"The token in {self.token} {fault}. `termyard token --rotate` makes a new one.")
        return token

    def renew_token(self) -> str:
        self.store_token(token := new_token())
        return token

    def store_token(self, token: str) -> None:
        write_private(self.token, token + "\n", durable=True)


def new_token() -> str:
    return secrets.token_urlsafe(32)


def known_folders(usual: Path) -> list[DataFolder]:
    return [DataFolder(path) for path in (usual, *sorted((usual / OTHERS).glob("*/")))]


def find_data_folder(usual: Path, machine: MachineIdentity | None = None) -> Path:
    """Return this machine's data folder, where several machines may share a home folder. Nothing is ever moved.

    The first machine gets `usual`. Another gets a new folder only if no existing one can be its own under an earlier
    name.
    """
    machine = machine or MachineIdentity.this_machine(usual)
    folders = sorted(known_folders(usual), key=lambda folder: folder.claimed_at(), reverse=True)
    use = cache(DataFolder.use)

    def is_abandoned_by(is_us: Callable[[MachineIdentity], bool], folder: DataFolder) -> bool:
        return (owner := folder.owner()) is not None and is_us(owner) and use(folder) is FolderUse.NONE

    rules: tuple[Callable[[DataFolder], bool], ...] = (
        lambda folder: (owner := folder.owner()) is not None and machine.is_same(owner),
        lambda folder: use(folder) is FolderUse.HERE,
        lambda folder: is_abandoned_by(machine.resembles, folder),
        lambda folder: folder.path == usual.resolve() and not folder.owner() and use(folder) is FolderUse.NONE,
        lambda folder: is_abandoned_by(machine.may_replace, folder),
    )
    if found := next((folder for rule in rules for folder in folders if rule(folder)), None):
        return found.path
    name = re.sub(r"[^\w-]", "_", machine.name.partition(".")[0])[:20]
    return usual / OTHERS / f"{name}-{hashlib.sha256(machine.model_dump_json().encode()).hexdigest()[:6]}"
