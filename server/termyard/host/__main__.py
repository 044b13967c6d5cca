"""`python -m termyard.host FOLDER` starts a host in the background, and returns once it listens."""

import asyncio
import faulthandler
import fcntl
import logging
import os
import resource
import signal
import socket
import sys
from contextlib import suppress
from logging.handlers import RotatingFileHandler
from pathlib import Path

import uvloop

from termyard.host.location import HostLocation, installed_build
from termyard.host.service import Connection, Host

# A host whose server dies before it connects must not linger.
FIRST_CONNECTION_SECONDS = 10
# macOS allows 256 open files by default, and each terminal needs one.
WANTED_OPEN_FILES = 10_000
# The longest that a snapshot thread may hold the GIL while a keystroke waits.
THREAD_SWITCH_SECONDS = 0.0005
LOG_BYTES = 1024 * 1024


def main(location: HostLocation) -> None:
    lock = os.open(location.lock, os.O_CREAT | os.O_RDWR, 0o600)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return  # Another host is starting, running or exiting. The server retries.
    location.socket.unlink(missing_ok=True)
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(str(location.socket))
    listener.listen()
    if os.fork():
        os._exit(0)
    os.setsid()
    os.ftruncate(lock, 0)
    os.write(lock, b"%d\n" % os.getpid())
    _log_to(location.log.resolve())
    with suppress(ValueError, OSError):
        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        allowed = WANTED_OPEN_FILES if hard == resource.RLIM_INFINITY else min(WANTED_OPEN_FILES, hard)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, allowed), hard))
    sys.setswitchinterval(THREAD_SWITCH_SECONDS)
    uvloop.run(_serve(listener, location.screens.resolve(), installed_build()))


def _log_to(path: Path) -> None:
    handler = RotatingFileHandler(path, maxBytes=LOG_BYTES, backupCount=1)
    logging.raiseExceptions = False  # On a full disk, the error would go to the same file.
    logging.basicConfig(handlers=[handler], format="%(asctime)s %(message)s")
    with path.open("ab") as log:
        os.dup2(log.fileno(), sys.stderr.fileno())
    faulthandler.enable()


async def _serve(listener: socket.socket, screens: Path, build: str) -> None:
    loop = asyncio.get_running_loop()
    host = Host(screens, build)
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    # uvloop reserves `add_signal_handler(SIGCHLD)` for its subprocesses, of which the host has none.
    signal.signal(signal.SIGCHLD, lambda *_: loop.call_soon_threadsafe(host.check_exits))
    loop.add_signal_handler(signal.SIGTERM, lambda: host.context.start(host.shut_down()))
    loop.call_later(FIRST_CONNECTION_SECONDS, host.finish_if_unused)
    server = await loop.create_unix_server(lambda: Connection(host), sock=listener)
    await host.finished.wait()
    server.close()
    signal.set_wakeup_fd(-1)  # asyncio closes it before it drops its handlers, and a signal in between logs an error.


if __name__ == "__main__":
    main(HostLocation(Path(sys.argv[1])))
