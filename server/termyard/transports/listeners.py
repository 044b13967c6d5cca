"""Opens the TCP sockets that the server listens on, and loads its TLS certificate."""

import errno
import ipaddress
import socket
import ssl
from contextlib import suppress
from typing import NoReturn

from termyard.core.address import Address, Site
from termyard.model.errors import BadUsage, Conflict
from termyard.model.settings import Settings


def require_encryption(settings: Settings) -> None:
    if not (_resolve(settings.host).is_loopback or settings.tls_cert or settings.allow_http):
        raise BadUsage(
            f"On {settings.host}, keystrokes and the sign-in would cross the network unencrypted. "
            "Give --tls-cert and --tls-key, use an SSH tunnel or a TLS proxy to 127.0.0.1, "
            "or accept that with --allow-http."
        )


def listen_on_tcp(settings: Settings) -> tuple[list[socket.socket], Address]:
    require_encryption(settings)
    ip = _resolve(settings.host)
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
    direct = Site("https" if settings.tls_cert else "http", host, port)
    public = [Site.of(str(url)) for url in settings.public_url]
    if (name := settings.host.lower()) not in (host, "localhost", "0.0.0.0") and ":" not in name:
        public.append(Site(direct.scheme, name, port))  # A certificate is for the name, and not for its address.
    return listeners, Address(direct, tuple(public))


def _resolve(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address:
    try:
        found = socket.getaddrinfo(host.strip("[]"), None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        raise BadUsage(f"The host {host!r} is not an address, or a name that this machine knows.") from None
    return min((ipaddress.ip_address(entry[4][0]) for entry in found), key=lambda ip: ip.version)


def load_certificate(settings: Settings) -> ssl.SSLContext | None:
    certificate, key = settings.tls_cert, settings.tls_key
    if not (certificate and key):
        if certificate or key:
            raise BadUsage("Give both --tls-cert and --tls-key, or neither. They may name the same file.")
        return None

    def refuse_passphrase() -> NoReturn:
        raise BadUsage(f"--tls-key {key} has a passphrase. Give a key without one, in a file that only you can read.")

    for flag, path in (("--tls-cert", certificate), ("--tls-key", key)):
        try:
            path.open("rb").close()  # OpenSSL would not say which file is unreadable.
        except OSError as error:
            raise BadUsage(f"{flag} {path} cannot be read: {error.strerror}.") from None
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        context.load_cert_chain(certificate, key, refuse_passphrase)
    except ssl.SSLError as error:
        if error.reason in ("KEY_VALUES_MISMATCH", "KEY_TYPE_MISMATCH", "NO_CERTIFICATE_ASSIGNED"):
            raise BadUsage(f"--tls-key {key} is not the key of --tls-cert {certificate}.") from None
        raise BadUsage(f"--tls-cert {certificate} and --tls-key {key} are not a PEM certificate and key.") from None
    return context
