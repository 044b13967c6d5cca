"""Posts alerts to other servers. Their addresses are secrets, so no message or log line here contains one."""

import asyncio
import logging
import os
import socket
import ssl
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from email.utils import mktime_tz, parsedate_tz
from http import HTTPStatus
from http.client import responses
from typing import TYPE_CHECKING, Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field

if TYPE_CHECKING:
    import httpx


CONNECT_SECONDS = 8
# A mistaken `Retry-After` must not silence a receiver for days.
MAX_RETRY_AFTER_SECONDS = 3600
PASSING_STATUSES = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_EARLY, HTTPStatus.TOO_MANY_REQUESTS)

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
    # The seconds for which the receiver wants no more posts.
    retry_after: float = 0
    # The post was sent and never answered, so it may have arrived.
    is_in_doubt: bool = False

    @property
    def ok(self) -> bool:
        return self.status is not None and 200 <= self.status < 300

    @property
    def may_pass(self) -> bool:
        """Whether the same post may succeed later, with nothing changed."""
        return self.status is None or self.status >= 500 or self.status in PASSING_STATUSES


class HttpSender:
    """Posts once. Callers limit their own posts, because a shared limit would let one receiver hold up the others."""

    def __init__(self, recipient: str) -> None:
        self._recipient = recipient
        self._client: httpx.AsyncClient | None = None
        self._opening = asyncio.Lock()

    async def post(self, url: str, headers: dict[str, str], body: bytes, seconds: float) -> PostResult:
        try:
            async with self._opening:
                client = self._client = self._client or await asyncio.to_thread(_open_client)
        except (ImportError, OSError, ValueError):
            return PostResult("The server's proxy or certificate variables, such as HTTPS_PROXY, can't be used.")
        import httpx

        try:
            # The reply is streamed, so that its body is never read, however long it is.
            async with asyncio.timeout(seconds), client.stream("POST", url, headers=headers, content=body) as reply:
                status = reply.status_code
        except TimeoutError:
            return PostResult(f"{self._recipient} did not answer within {seconds} seconds.", is_in_doubt=True)
        except httpx.ConnectTimeout:
            return PostResult(f"{self._recipient} could not be reached within {CONNECT_SECONDS} seconds.")
        except (httpx.ReadError, httpx.RemoteProtocolError):
            return PostResult(f"{self._recipient} ended the connection without a proper answer.", is_in_doubt=True)
        except Exception as error:  # httpx lets other errors through, as when a new connection is reset at once.
            return PostResult(f"{self._recipient} could not be reached: {_cause_of(error)}.")
        answer = f"{self._recipient} answered {status} {responses.get(status, '')}".strip()
        detail = f"{answer}. Redirects are not followed." if 300 <= status < 400 else f"{answer}."
        return PostResult(detail, status, retry_after(reply.headers))

    async def close(self) -> None:
        if self._client:
            await self._client.aclose()


def _open_client() -> "httpx.AsyncClient":
    import httpx  # It is imported late, to save time and memory on a server that sends no alerts.

    # No connection is reused. If the receiver had just closed it, we couldn't tell whether the post arrived.
    limits = httpx.Limits(max_connections=None, max_keepalive_connections=0)
    return httpx.AsyncClient(
        timeout=httpx.Timeout(None, connect=CONNECT_SECONDS), follow_redirects=False, limits=limits
    )


def retry_after(headers: Mapping[str, str]) -> float:
    """Read `Retry-After` as seconds. A date is compared with the receiver's own clock, if it gives that."""
    text, seconds = headers.get("Retry-After", ""), 0.0
    with suppress(ValueError, OverflowError):
        if until := parsedate_tz(text):
            now = parsedate_tz(headers.get("Date", ""))
            seconds = mktime_tz(until) - (mktime_tz(now) if now else time.time())
        else:
            seconds = float(text)
    return min(seconds, MAX_RETRY_AFTER_SECONDS) if seconds > 0 else 0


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
