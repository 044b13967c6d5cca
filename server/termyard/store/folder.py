"""The data folder: what lies where in it, and who holds it."""

import fcntl
import hashlib
import os
import secrets
import socket
import stat
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from enum import Enum, auto
from functools import cached_property
from pathlib import Path

import psutil
from pydantic import BaseModel

from termyard.model.errors import BadUsage, Conflict
from termyard.model.settings import MIN_TOKEN_LENGTH
from termyard.store.files import write_private
from termyard.store.locks import holder, is_locked
from termyard.store.owner import Owner

# A socket's path must fit in 104 bytes on macOS, and this leaves room for its name.
MAX_SOCKET_FOLDER_BYTES = 88
# A process takes its lock a moment before it writes its pid.
SETTLING_SECONDS, POLL_SECONDS = 0.5, 0.02


class Use(Enum):
    """Where a folder's server or PTY host runs."""

    NONE = auto()
    HERE = auto()
    ELSEWHERE = auto()


class RunningServer(BaseModel):
    """How commands on this machine reach the server. `key` works as the access token until the server stops."""

    pid: int
    key: str
    # One that a hub has started, for want of any other.
    gives_way: bool = False


class DataFolder:
    """Every method blocks on the disk."""

    def __init__(self, path: Path) -> None:
        self.path = path.resolve()
        self.database = self.path / "termyard.db"
        self.sessions = self.path / "sessions"
        self.runs = self.path / "runs"
        self.uploads = self.path / "uploads"
        self.programs = self.path / "bin"
        self.accounts = self.path / "accounts"
        self.catalog = self.path / "catalog"
        self.token = self.path / "token"
        self.log = self.path / "server.log"
        self._lock = self.path / "server.lock"
        self._running = self.path / "server.json"
        self._host_lock = self.path / "host.lock"
        self._owner = self.path / "machine.json"
        self.fingerprint = hashlib.sha256(bytes(self.path)).hexdigest()[:16]

    @cached_property
    def short_path(self) -> Path:
        return self.shorten()

    def shorten(self) -> Path:
        """The folder under a name that is short enough for a socket, and the same every time."""
        if len(bytes(self.path)) <= MAX_SOCKET_FOLDER_BYTES:
            return self.path
        # Not $TMPDIR, which differs between a service and a login.
        links = Path(f"/tmp/termyard-{os.getuid()}")
        links.mkdir(mode=0o700, exist_ok=True)
        found = links.lstat()
        if not stat.S_ISDIR(found.st_mode) or found.st_uid != os.getuid() or found.st_mode & 0o077:
            raise Conflict(f"{links} is not a private folder of yours. Remove it, or use a shorter --data-dir.")
        link = links / self.fingerprint
        if not link.is_symlink():
            link.symlink_to(self.path)
        os.utime(link, follow_symlinks=False)  # Cleaners of /tmp go by age.
        return link

    @property
    def socket(self) -> Path:
        return self.short_path / "server.sock"

    def answers(self) -> bool:
        """Whether a server listens on its socket."""
        with socket.socket(socket.AF_UNIX) as probe:
            probe.settimeout(SETTLING_SECONDS)
            return probe.connect_ex(str(self.socket)) == 0

    def create(self) -> None:
        try:
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.path.chmod(0o700)
            self._lock.touch(mode=0o600)
        except OSError as error:
            raise BadUsage(f"{self.path} cannot be the data folder: {error.strerror}.") from None

    @contextmanager
    def hold(self, *, gives_way: bool) -> Iterator[RunningServer]:
        """Creates the folder, and keeps other servers out of it. The kernel frees the lock of one that is killed."""
        self.create()
        with self._lock.open("a") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise Conflict(
                    f"Another Termyard server is already running on the data folder {self.path}. "
                    "Sign in to it with `termyard link`, end it with `termyard stop`, or choose another --data-dir."
                ) from None
            server = RunningServer(pid=os.getpid(), key=secrets.token_urlsafe(32), gives_way=gives_way)
            write_private(self._running, server.model_dump_json())
            write_private(self._owner, Owner.this_machine(self.path).model_dump_json(), durable=True)
            yield server  # The file stays, and counts only while the lock is held.

    def running_server(self) -> RunningServer | None:
        """It may be on another machine. Only `server_process` tells that its pid means anything here."""
        with suppress(FileNotFoundError):
            if is_locked(self._lock):
                return RunningServer.model_validate_json(self._running.read_bytes())
        return None

    def server_process(self) -> psutil.Process | None:
        return holder(self._lock, server.pid) if (server := self.running_server()) else None

    def host_process(self) -> psutil.Process | None:
        with suppress(OSError, ValueError):
            return holder(self._host_lock, int(self._host_lock.read_text()))
        return None

    def is_child_of_host(self, pid: int) -> bool:
        with suppress(psutil.Error):
            return (host := self.host_process()) is not None and psutil.Process(pid).ppid() == host.pid
        return False

    def use(self) -> Use:
        deadline = time.monotonic() + SETTLING_SECONDS
        while is_locked(self._lock) or is_locked(self._host_lock):
            if self.server_process() or self.host_process():
                return Use.HERE
            if time.monotonic() > deadline:
                return Use.ELSEWHERE
            time.sleep(POLL_SECONDS)
        return Use.NONE

    def require_local(self) -> None:
        if self.use() is Use.ELSEWHERE:
            name = f", {owner.name}" if (owner := self.owner()) else ""
            raise Conflict(
                f"The data folder {self.path} is in use on another machine or in another container{name}. "
                "Run this there. To run a server here too, give it no data folder, or another one."
            )

    def owner(self) -> Owner | None:
        """The machine that last ran a server on it."""
        with suppress(OSError, ValueError):
            return Owner.model_validate_json(self._owner.read_bytes())
        return None

    def claimed_at(self) -> float:
        with suppress(OSError):
            return self._owner.stat().st_mtime
        return 0

    def stored_token(self) -> str:
        if not self.token.exists():
            return self.renew_token()
        token = self.token.read_text(encoding="utf-8-sig", errors="replace").strip()
        if len(token) < MIN_TOKEN_LENGTH:
            raise BadUsage(
                f"The token in {self.token} is under {MIN_TOKEN_LENGTH} characters. Delete it for a new one."
            )
        return token

    def renew_token(self) -> str:
        token = secrets.token_urlsafe(32)
        write_private(self.token, token + "\n", durable=True)
        return token
