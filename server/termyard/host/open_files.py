"""The limit on open files. Each terminal and socket needs one, and macOS allows only 256 by default."""

import resource
from contextlib import suppress

WANTED = 10_000
# Programs in terminals get this limit back, because those that use select() break above the usual one.
INHERITED = resource.getrlimit(resource.RLIMIT_NOFILE)[0]


def set_limit(count: int) -> None:
    """Set the soft limit, as far as the hard one allows."""
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    with suppress(ValueError, OSError):
        resource.setrlimit(
            resource.RLIMIT_NOFILE, (count if hard == resource.RLIM_INFINITY else min(count, hard), hard)
        )


def raise_limit() -> None:
    set_limit(max(INHERITED, WANTED))
