"""`python -m termyard.host FOLDER` starts a host in the background, and returns once it listens."""

import argparse
import asyncio
import faulthandler
import fcntl
import logging
import os
import signal
import socket
import sys
from collections.abc import Sequence
from contextlib import suppress
from logging.handlers import RotatingFileHandler
from pathlib import Path

import uvloop

from termyard.host import handover, open_files
from termyard.host.connection import Connection
from termyard.host.handover import HostImage, Inheritance
from termyard.host.location import LISTEN_AGAIN, HostLocation, installed_build
from termyard.host.protocol import Command
from termyard.host.screens import make_emulator
from termyard.host.service import Host
from termyard.host.terminal import TerminalImage

log = logging.getLogger(__name__)

# A host whose server dies before it connects must not linger.
FIRST_CONNECTION_SECONDS = 10
# The longest that a snapshot thread may hold the GIL while a keystroke waits.
THREAD_SWITCH_SECONDS = 0.0005
LOG_BYTES = 1024 * 1024


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("folder", type=Path)
    parser.add_argument("--file-limit", type=int, default=open_files.INHERITED, help="for the programs")
    parser.add_argument(handover.FLAG, type=int)
    parser.add_argument("--check", action="store_true", help="exit once the host's code has loaded")
    options = parser.parse_args()
    if options.check:
        make_emulator(1, 1).close()
        return
    location = HostLocation(options.folder)
    if inheritance := options.handover and Inheritance(options.handover):
        lock, listener = inheritance.host.lock, socket.socket(fileno=inheritance.host.listener)
    else:
        try:
            lock, listener = _claim(location)
        except BlockingIOError:
            return  # Another host is starting, running or exiting. The server retries.
        if os.fork():
            os._exit(0)
        os.setsid()
        _write_pid(lock)
    _log_to(location.log.resolve())
    open_files.raise_limit()
    sys.setswitchinterval(THREAD_SWITCH_SECONDS)
    uvloop.run(HostProcess(location, lock, listener, options.file_limit).serve(inheritance))


def _claim(location: HostLocation) -> tuple[int, socket.socket]:
    """Take the folder's lock, and listen on its socket. Raise BlockingIOError if another host has the lock."""
    lock = os.open(location.lock, os.O_CREAT | os.O_RDWR, 0o600)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        return lock, _listen(location)
    except OSError:
        os.close(lock)
        raise


def _listen(location: HostLocation) -> socket.socket:
    location.socket.unlink(missing_ok=True)
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(str(location.socket))
    listener.listen()
    return listener


def _write_pid(lock: int) -> None:
    # Overwriting needs no more room on the disk, where truncating would give some up.
    with suppress(OSError):
        os.ftruncate(lock, os.pwrite(lock, b"%d\n" % os.getpid(), 0))


def _log_to(path: Path) -> None:
    logging.raiseExceptions = False  # On a full disk, the error would go to the same file.
    try:
        handler: logging.Handler = RotatingFileHandler(path, maxBytes=LOG_BYTES, backupCount=1)
    except OSError:
        handler, path = logging.NullHandler(), Path(os.devnull)
    logging.basicConfig(handlers=[handler], format="%(asctime)s %(message)s", force=True)
    with path.open("ab") as file:
        os.dup2(file.fileno(), sys.stderr.fileno())
    faulthandler.enable()


class HostProcess:
    """Runs a host: its socket, its lock and its signals."""

    def __init__(self, location: HostLocation, lock: int, listener: socket.socket, file_limit: int) -> None:
        self._location = location
        self._lock, self._listener = lock, listener
        self._host = Host(location.screens.resolve(), installed_build(), file_limit, self._exec_successor)

    async def serve(self, inheritance: Inheritance | None) -> None:
        loop, host = asyncio.get_running_loop(), self._host
        # uvloop reserves `add_signal_handler(SIGCHLD)` for its subprocesses, of which the host has none.
        signal.signal(signal.SIGCHLD, lambda *_: loop.call_soon_threadsafe(host.check_exits))
        loop.add_signal_handler(signal.SIGTERM, lambda: host.context.start(host.terminate()))
        loop.add_signal_handler(LISTEN_AGAIN, lambda: host.context.start(self._listen_again()))
        signal.pthread_sigmask(signal.SIG_SETMASK, ())
        if inheritance:
            host.context.last_sequence = inheritance.host.last_sequence
            host.context.start(host.take_over(inheritance.terminals()))
        loop.call_later(FIRST_CONNECTION_SECONDS, host.finish_if_unused)
        await self._accept()
        await host.finished.wait()
        # A tidy exit would close PTYs and read them on the way, and wait for threads that a hung disk holds up.
        os._exit(0)

    async def _accept(self) -> None:
        loop = asyncio.get_running_loop()
        self._server = await loop.create_unix_server(lambda: Connection(self._host), sock=self._listener)

    async def _listen_again(self) -> None:
        """Recreate the lock and the socket, if they have been deleted."""
        location = self._location
        try:
            if not (location.lock.exists() and os.path.samestat(location.lock.stat(), os.fstat(self._lock))):
                deleted, (self._lock, listener) = self._lock, _claim(location)
                os.close(deleted)
                _write_pid(self._lock)
                _log_to(location.log.resolve())
            elif not location.socket.exists():
                listener = _listen(location)
            else:
                return
        except OSError as error:
            log.warning("The host's socket could not be recreated: %s.", error.strerror)
            return
        self._listener, previous = listener, self._server
        await self._accept()
        previous.close()
        self._host.save_all_again()

    def _exec_successor(self, command: Command, last_sequence: int, terminals: Sequence[TerminalImage]) -> None:
        image = HostImage(lock=self._lock, listener=self._listener.fileno(), last_sequence=last_sequence)
        handover.exec_successor(command, image, terminals)


if __name__ == "__main__":
    main()
