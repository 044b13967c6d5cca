"""A running server's claim on its data folder: its lock, and the files through which commands find it."""

import fcntl
import os
import secrets
import socket
import threading
from contextlib import suppress
from typing import TextIO

from termyard.model.errors import Conflict
from termyard.store.files import write_private
from termyard.store.folder import DataFolder, RunningServer
from termyard.store.owner import MachineIdentity


class FolderClaim:
    """Every method blocks on the disk. The kernel frees the lock if the server is killed."""

    def __init__(self, folder: DataFolder, *, gives_way: bool) -> None:
        self.server = RunningServer(pid=os.getpid(), key=secrets.token_urlsafe(32), gives_way=gives_way)
        # Counts the times that the folder, or its lock, was found deleted.
        self.losses = 0
        self._folder = folder
        self._lock: TextIO | None = None
        self._renewing = threading.Lock()
        self._is_published = False

    def take(self) -> None:
        """Lock other servers out. On a full disk, `publish` has to be called again later."""
        if not self._folder.server_file.exists() and self._folder.server_process():
            raise self._taken()  # Its folder has just been deleted, and it is about to notice.
        self.renew()
        try:
            self.publish()
        except OSError:
            # Some disks can't even overwrite when they are full. Commands then use the last server's key.
            self.server.key = (self._folder.running_server() or self.server).key

    def close(self) -> None:
        """Free the lock. The other files stay, but count only while it is held."""
        if self._lock:
            self._lock.close()

    def is_intact(self) -> bool:
        folder = self._folder
        return self._has_lock() and self._is_published and folder.server_file.exists() and folder.socket.exists()

    def renew(self) -> None:
        """Recreate the folder and its lock, if they have been deleted. Raise if another server has taken them."""
        with self._renewing:
            if self._has_lock():
                return
            self._folder.create()
            lock = self._folder.lock.open("a")
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                lock.close()
                raise self._taken() from None
            self.losses += self._lock is not None
            self.close()
            self._lock, self._is_published = lock, False

    def publish(self) -> None:
        """Write which server and which machine have the folder."""
        folder, text = self._folder, self.server.model_dump_json()
        if self._is_published and folder.server_file.exists():
            return
        self._is_published = False
        try:
            write_private(folder.server_file, text)
        except OSError:
            # Overwriting the last server's file needs no more room on the disk.
            with open(folder.server_file, "w", opener=lambda path, _: os.open(path, os.O_WRONLY)) as file:
                file.write(text)
                file.truncate()
        write_private(folder.owner_file, MachineIdentity.this_machine(folder.path).model_dump_json(), durable=True)
        self._is_published = True

    def listen(self) -> socket.socket:
        path = self._folder.socket
        path.unlink(missing_ok=True)  # It is stale, because we hold the lock.
        return socket.create_server(str(path), family=socket.AF_UNIX)

    def _has_lock(self) -> bool:
        with suppress(OSError):
            return self._lock is not None and os.path.samestat(os.fstat(self._lock.fileno()), self._folder.lock.stat())
        return False

    def _taken(self) -> Conflict:
        return Conflict(
            f"Another Termyard server is already running on the data folder {self._folder.path}. "
            "Sign in to it with `termyard link`, end it with `termyard stop`, or choose another --data-dir."
        )
