"""Reads a request for the transports: its Host, Origin and sub-path, its caller, and its body within a limit."""

import asyncio
from dataclasses import dataclass
from typing import Any

import pydantic_core
from pydantic import BaseModel
from starlette.requests import ClientDisconnect, HTTPConnection, Request

from termyard.core.address import Address, Site
from termyard.core.dispatcher import Dispatcher
from termyard.core.module import Operation, RawBody
from termyard.core.permissions import Caller
from termyard.model.errors import Forbidden, Invalid

MAX_SHOWN_LENGTH = 200


@dataclass(frozen=True)
class RequestContext:
    path: str  # The sub-path has been removed.
    # It is None if the request does not show whether it came under a sub-path.
    root: str | None = ""

    @property
    def base(self) -> str:
        """The prefix that replaces the leading slash in a link to one of our own paths."""
        return f"{self.root}/" if self.root is not None else "../" * (self.path.count("/") - 1) or "./"


def context_of(connection: HTTPConnection) -> RequestContext:
    context: RequestContext = connection.scope.get("context") or RequestContext(connection.scope["path"])
    return context


def caller_of(connection: HTTPConnection) -> Caller:
    caller: Caller = connection.scope["caller"]
    return caller


def client_address(connection: HTTPConnection) -> str:
    return connection.client.host[:MAX_SHOWN_LENGTH] if connection.client else "the Unix socket"


def find_context(address: Address, connection: HTTPConnection) -> RequestContext:
    """Find the sub-path, and refuse a foreign Host or Origin. A proxy may keep or replace both Host and sub-path.

    Another site can make a browser call us, but can't fake those headers.
    """
    host, origin = connection.headers.get("host", "").lower(), connection.headers.get("origin", "").lower()
    path: str = connection.scope["path"]
    on_unix_socket = connection.scope["server"][1] is None
    if on_unix_socket or any(site.has_host(host) for site in address.own):
        sites = [address.direct, *address.public]
    # nginx's $host leaves the port out.
    elif not (sites := [site for site in address.public if site.has_host(host) or site.name == host]):
        raise Forbidden(
            f"This server does not answer to the name {host[:MAX_SHOWN_LENGTH]!r}. "
            "To allow it, pass the address that you open as `--public-url`.",
            code="foreign_host",
        )

    def fit(site: Site) -> tuple[int, ...]:
        is_named = site is address.direct or site.has_host(host)
        root_length = site.contains(path) and len(site.root)
        return root_length, site.origin == origin, is_named, not site.root, site.scheme == "https"

    site = max(sites, key=fit)
    may_be_hidden = not site.root and any(each.root for each in sites)
    rest = path.removeprefix(site.root) if site.contains(path) else path
    # The page's script is requested with an Origin, and must load to show why the rest is refused.
    if "origin" in connection.headers and origin not in address.origins and not rest.startswith("/static/"):
        raise Forbidden(
            f"Requests from {origin[:MAX_SHOWN_LENGTH]!r} are refused. "
            "If that address is this server's, pass it as `--public-url`.",
            code="foreign_origin",
        )
    return RequestContext(path="/" + rest.lstrip("/"), root=None if may_be_hidden else site.root)


def raw_body(request: Request) -> RawBody:
    return RawBody(request.stream(), int(request.headers.get("content-length", 0)))


async def json_object(request: Request, limit: int) -> dict[str, Any]:
    """Read the body as a JSON object. An empty body counts as an empty object."""
    content = (await raw_body(request).read(limit)).removeprefix(b"\xef\xbb\xbf")
    try:
        value = pydantic_core.from_json(content or b"{}", allow_inf_nan=False)
    except ValueError as error:
        raise Invalid(f"The request's body is not valid JSON: {error}.", code="bad_json") from None
    if not isinstance(value, dict):
        raise Invalid("The request's body must be a JSON object.", code="bad_json")
    return value


async def perform(
    dispatcher: Dispatcher, operation: Operation, fields: dict[str, Any], request: Request
) -> BaseModel | None:
    call = dispatcher.perform(caller_of(request), operation, fields, raw_body(request))
    if not operation.waits:
        return await call
    result, disconnected = asyncio.create_task(call), asyncio.create_task(_until_disconnected(request))
    try:
        await asyncio.wait((result, disconnected), return_when=asyncio.FIRST_COMPLETED)
        if not result.done():
            raise ClientDisconnect
        return result.result()
    finally:
        result.cancel()
        disconnected.cancel()


async def _until_disconnected(request: Request) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass
