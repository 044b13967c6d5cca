"""The limit on open files. Each terminal and socket needs one, and macOS allows only 256 by default."""

import os
import resource
from contextlib import suppress

from termyard.host.protocol import HostError

# macOS refuses more than 10,240.
WANTED = 10_000
# Programs in terminals get this limit back, because those that use select() break above the usual one.
INHERITED = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
# Terminals leave this many for all else, so that they can still be reached.
NOT_FOR_TERMINALS = 100
# Connections leave this many too, for the database, for saved screens and for starting a new host.
SPARE = 32

TOO_MANY_FILES = "too_many_files"
REMEDY = (
    "Close some sessions or tabs. Or raise the hard limit that `ulimit -Hn` shows, "
    "run `termyard stop --all`, and start the server again."
)


def set_limit(count: int) -> None:
    """Set the soft limit, as far as the hard one allows."""
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (_allowed(count), resource.getrlimit(resource.RLIMIT_NOFILE)[1]))


def raise_limit() -> None:
    set_limit(highest_limit())


def highest_limit() -> int:
    """Return the limit that a server would have if this process started it."""
    return _allowed(max(INHERITED, WANTED))


def limit() -> int:
    return resource.getrlimit(resource.RLIMIT_NOFILE)[0]


def max_terminals(files: int) -> int:
    return max(files - NOT_FOR_TERMINALS, files // 8)


def has_room() -> bool:
    """Whether a new file would leave enough free. It gets the lowest free number, so nothing need be counted."""
    try:
        os.close(fd := os.open(os.devnull, os.O_RDONLY))
    except OSError:
        return False
    return fd < limit() - SPARE


def describe_limit() -> str:
    return f"Termyard has reached its limit of {limit():,} open files"


def require_room_for_terminal(running: int) -> None:
    if running >= max_terminals(limit()) or not has_room():
        raise HostError(TOO_MANY_FILES, f"{describe_limit()}, so it can't start another terminal. {REMEDY}")


def _allowed(count: int) -> int:
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    return count if hard == resource.RLIM_INFINITY else min(count, hard)
