"""`python -m tests.agents.offline COMMAND...` runs a command in a network namespace that has only loopback."""

import fcntl
import os
import socket
import struct
import sys

import psutil

SIOCSIFFLAGS, IFF_UP = 0x8914, 1
INSIDE = "--inside"


def require_offline():
    """Fails if there is a network, since a real CLI must never reach a real service."""
    addressed = [name for name, addresses in psutil.net_if_addrs().items() if any(map(_is_ip, addresses))]
    assert addressed == ["lo"], f"There is a network: {addressed}. Run these tests with `make test-agents`."


def _is_ip(address):
    return address.family in (socket.AF_INET, socket.AF_INET6)


def main(arguments):
    if arguments[0] != INSIDE:
        as_root = [] if os.geteuid() == 0 else ["--map-root-user"]
        os.execvp("unshare", ["unshare", "--net", *as_root, sys.executable, "-m", __spec__.name, INSIDE, *arguments])
    with socket.socket() as handle:
        fcntl.ioctl(handle, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
    os.execvp(arguments[1], arguments[1:])


if __name__ == "__main__":
    main(sys.argv[1:])
