"""The sockets that the server listens on."""

import errno
import ipaddress
import socket
from contextlib import suppress
from pathlib import Path

from termyard.features.core.address import Address
from termyard.model.errors import BadUsage, Conflict
from termyard.model.settings import Settings


def listen_on_tcp(settings: Settings) -> tuple[list[socket.socket], Address]:
    ip = _resolve(settings.host)
    if not (ip.is_loopback or settings.allow_http):
        raise BadUsage(
            f"On {settings.host}, keystrokes and the sign-in would cross the network unencrypted. "
            "Use an SSH tunnel or a TLS proxy to 127.0.0.1 instead, or accept that with --allow-http."
        )
    try:
        family = socket.AF_INET6 if ip.version == 6 else socket.AF_INET
        everywhere = ip.version == 6 and ip.is_unspecified
        listeners = [socket.create_server((str(ip), settings.port), family=family, dualstack_ipv6=everywhere)]
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise Conflict(f"Port {settings.port} is already in use. Choose another with --port.") from None
        raise BadUsage(f"Cannot listen on {settings.host}, port {settings.port}: {error.strerror}.") from None
    port = listeners[0].getsockname()[1]
    if ip.version == 4 and (ip.is_unspecified or str(ip) == "127.0.0.1"):
        with suppress(OSError):  # `localhost` may mean either, but not every machine has IPv6.
            listeners.append(socket.create_server(("::1", port), family=socket.AF_INET6))
    host = "127.0.0.1" if ip.is_unspecified else f"[{ip}]" if ip.version == 6 else str(ip)
    public_origins = tuple(str(url).rstrip("/") for url in settings.public_url)
    return listeners, Address(host, port, ip.is_loopback or ip.is_unspecified, public_origins)


def listen_on_unix(path: Path) -> socket.socket:
    path.unlink(missing_ok=True)  # Ours: we hold the data folder's lock.
    return socket.create_server(str(path), family=socket.AF_UNIX)


def _resolve(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address:
    try:
        found = socket.getaddrinfo(host.strip("[]"), None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        raise BadUsage(f"The host {host!r} is not an address, or a name that this machine knows.") from None
    return min((ipaddress.ip_address(entry[4][0]) for entry in found), key=lambda ip: ip.version)
