"""Posts alerts to other servers. Their addresses are secrets, so no message or log line here contains one."""

import asyncio
import logging
import os
import socket
import ssl
from dataclasses import dataclass
from http.client import responses
from typing import TYPE_CHECKING, Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field

if TYPE_CHECKING:
    import httpx


# This includes the wait for a free connection, which keeps the queue short.
TIMEOUT_SECONDS = 10
MAX_CONNECTIONS = 8

logging.getLogger("httpx").setLevel(logging.WARNING)  # It would log each address.


def _check_url(url: str) -> str:
    if not (url.isascii() and url.isprintable()) or " " in url:
        raise ValueError("must be ASCII, without spaces")
    try:
        parts = urlsplit(url)
        is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_valid = False
    if not is_valid:
        raise ValueError("must be a whole http:// or https:// address")
    if "@" in parts.netloc:
        raise ValueError("must not hold a user name or a password")
    return url


Url = Annotated[str, Field(max_length=2000), AfterValidator(_check_url)]


def origin_of(url: str) -> str:
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.lower()}".removesuffix(":443" if parts.scheme == "https" else ":80")


@dataclass(frozen=True)
class PostResult:
    detail: str
    status: int | None = None

    @property
    def ok(self) -> bool:
        return self.status is not None and 200 <= self.status < 300


class HttpSender:
    """Each channel has its own sender, so that one that hangs delays no other."""

    def __init__(self, recipient: str) -> None:
        self._recipient = recipient
        self._client: httpx.AsyncClient | None = None
        self._opening = asyncio.Lock()

    async def post(self, url: str, headers: dict[str, str], body: bytes) -> PostResult:
        try:
            async with self._opening:
                client = self._client = self._client or await asyncio.to_thread(_open_client)
        except (ImportError, OSError, ValueError):
            return PostResult("The server's proxy or certificate variables, such as HTTPS_PROXY, can't be used.")
        import httpx

        try:
            # The reply is streamed, so that its body is never read, however long it is.
            async with asyncio.timeout(TIMEOUT_SECONDS), client.stream("POST", url, headers=headers, content=body) as r:
                status = r.status_code
        except TimeoutError:
            return PostResult(f"{self._recipient} did not answer within {TIMEOUT_SECONDS} seconds.")
        except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
            return PostResult(f"{self._recipient} could not be reached: {_cause_of(error)}.")
        answer = f"{self._recipient} answered {status} {responses.get(status, '')}".strip()
        return PostResult(f"{answer}. Redirects are not followed." if 300 <= status < 400 else f"{answer}.", status)

    async def close(self) -> None:
        if self._client:
            await self._client.aclose()


def _open_client() -> "httpx.AsyncClient":
    import httpx  # It is imported late, to save time and memory on a server that sends no alerts.

    return httpx.AsyncClient(timeout=None, follow_redirects=False, limits=httpx.Limits(max_connections=MAX_CONNECTIONS))


def _cause_of(error: BaseException) -> str:
    """Describe a failure in the system's words, because a library's message may quote the request."""
    cause: BaseException | None = error
    while cause:
        if isinstance(cause, ssl.SSLCertVerificationError):
            return "its certificate is not trusted"
        if isinstance(cause, ssl.SSLError):
            return "the TLS handshake failed"
        if isinstance(cause, socket.gaierror):
            return "its name was not found"
        if isinstance(cause, OSError) and cause.errno:
            return os.strerror(cause.errno).lower()
        cause = cause.exceptions[0] if isinstance(cause, BaseExceptionGroup) else cause.__cause__ or cause.__context__
    return f"the exchange failed ({type(error).__name__})"
