"""The names under which this server is reached."""

from dataclasses import dataclass
from functools import cached_property
from urllib.parse import urlsplit

LOOPBACK_NAMES = ("127.0.0.1", "localhost", "[::1]")
DEFAULT_PORTS = {"http": 80, "https": 443}


@dataclass(frozen=True)
class Address:
    host: str  # As a URL spells it. A loopback address, when the server listens on all of them.
    port: int
    is_loopback: bool
    public_origins: tuple[str, ...]

    @property
    def direct_url(self) -> str:
        return f"http://{self.host}:{self.port}"

    @property
    def preferred_url(self) -> str:
        return self.public_origins[0] if self.public_origins else self.direct_url

    @cached_property
    def origins(self) -> frozenset[str]:
        local = (f"http://{name}:{self.port}".removesuffix(":80") for name in (*LOOPBACK_NAMES, self.host))
        return frozenset({*local, *self.public_origins})

    @cached_property
    def hosts(self) -> dict[str, str]:
        """Each Host header that is ours, with the origin that it stands for."""
        hosts = {}
        for origin in sorted(self.origins):
            url = urlsplit(origin)
            hosts[url.netloc] = origin
            if url.port is None:
                hosts[f"{url.netloc}:{DEFAULT_PORTS[url.scheme]}"] = origin
        return hosts
