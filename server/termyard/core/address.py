"""The addresses at which browsers and programs reach this server."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from ipaddress import ip_address
from typing import Self
from urllib.parse import urlsplit

LOOPBACK_NAMES = ("127.0.0.1", "localhost", "[::1]")
DEFAULT_PORTS = {"http": 80, "https": 443}


def is_loopback(name: str) -> bool:
    with suppress(ValueError):
        ip = ip_address(name.strip("[]"))
        return (getattr(ip, "ipv4_mapped", None) or ip).is_loopback
    return name == "localhost"


@dataclass(frozen=True)
class Site:
    """One address, split into the parts that a browser compares."""

    scheme: str
    name: str  # It is spelt as in a URL, so an IPv6 address has brackets.
    port: int
    root: str = ""  # The sub-path, such as "/agents".

    @classmethod
    def of(cls, url: str) -> Self:
        parts = urlsplit(url)
        name = parts.netloc.removesuffix(f":{parts.port}")
        return cls(parts.scheme, name, parts.port or DEFAULT_PORTS[parts.scheme], parts.path.rstrip("/"))

    @cached_property
    def host(self) -> str:
        return self.name if self.port == DEFAULT_PORTS[self.scheme] else f"{self.name}:{self.port}"

    @cached_property
    def origin(self) -> str:
        return f"{self.scheme}://{self.host}"

    @property
    def url(self) -> str:
        return self.origin + self.root

    @property
    def is_loopback(self) -> bool:
        return is_loopback(self.name)

    def has_host(self, host: str) -> bool:
        return host in (self.host, f"{self.name}:{self.port}")

    def contains(self, path: str) -> bool:
        return bool(self.root) and f"{path}/".startswith(f"{self.root}/")


@dataclass(frozen=True)
class Address:
    # Where the server listens. If it listens on all addresses, this is the loopback one.
    direct: Site
    public: tuple[Site, ...] = ()
    has_port: bool = True

    @cached_property
    def own(self) -> tuple[Site, ...]:
        return (self.direct, *(Site(self.direct.scheme, name, self.direct.port) for name in LOOPBACK_NAMES))

    @cached_property
    def origins(self) -> frozenset[str]:
        return frozenset(site.origin for site in (*self.own, *self.public))

    @cached_property
    def advertised(self) -> list[Site]:
        """The addresses to use in links. Those that a phone can open come first."""
        return sorted(dict.fromkeys((*self.public, self.direct)), key=lambda site: site.is_loopback)

    @property
    def preferred_url(self) -> str:
        return self.advertised[0].url

    @property
    def plain_loopback_url(self) -> str | None:
        return self.direct.url if self.has_port and self.direct.scheme == "http" and self.direct.is_loopback else None


# The address of a server that listens only on its Unix socket.
NO_ADDRESS = Address(Site("http", "localhost", 80), has_port=False)
