"""Authenticates every request and socket. A route is only for the signed-in user, unless it says otherwise.

Cookies never count, because a browser sends a host's cookies to all of its ports. Instead the page keeps a secret in
its origin's storage, and adds it to each call.
"""

import asyncio
import logging
from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import Response
from starlette.routing import BaseRoute, Match
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from termyard.core.address import Address
from termyard.core.container import Container, Service
from termyard.core.permissions import Caller
from termyard.features.access.sign_ins import SignIns
from termyard.features.access.token import AccessToken
from termyard.model.errors import Forbidden, Problem, Unauthorized
from termyard.sessions.store import SessionStore
from termyard.transports.errors import ErrorResponder
from termyard.transports.requests import client_address, find_context

log = logging.getLogger(__name__)

LINES_PER_PERIOD, PERIOD_SECONDS = 20, 60

SECURITY_HEADERS = {
    # Inline styles stay allowed, because xterm.js writes its own.
    "Content-Security-Policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; "
    "object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
    "Cache-Control": "no-store",
}
MAX_TAB_LENGTH = 64
# It is not `Authorization`, which a proxy may need for its own sign-in.
SECRET_HEADER = "x-termyard-secret"
# The subprotocols are the only header of a WebSocket that a page can set.
SECRET_PROTOCOL = "secret."


class RefusalLog:
    """Logs refused requests. Anyone can cause a line, so the lines per minute are limited."""

    def __init__(self) -> None:
        self._count = 0

    def failed_sign_in(self, connection: HTTPConnection, reason: str) -> None:
        self._log(f"A sign-in from {client_address(connection)} failed: {reason}.")

    def refused_request(self, connection: HTTPConnection, message: str) -> None:
        self._log(f"A request from {client_address(connection)} was refused. {message}")

    def _log(self, line: str) -> None:
        if self._count == 0:
            asyncio.get_running_loop().call_later(PERIOD_SECONDS, self._end_period)
        self._count += 1
        if self._count <= LINES_PER_PERIOD:
            log.warning("%s", line)

    def _end_period(self) -> None:
        if (unlogged := self._count - LINES_PER_PERIOD) > 0:
            log.warning("%d more sign-ins and requests were refused in the last minute.", unlogged)
        self._count = 0


class Access(Enum):
    USER = auto()
    AGENTS = auto()  # Any session's token is accepted too.
    OWN_SESSION = auto()  # The token of the session in the path is accepted too.
    ANYONE = auto()


class ProtectedRoute(NamedTuple):
    route: BaseRoute
    access: Access = Access.USER


class Transport(Service):
    """A service that contributes routes to the server."""

    def routes(self) -> list[ProtectedRoute]:
        raise NotImplementedError

    def error_page(self, connection: HTTPConnection, status: int, message: str) -> Response | None:
        """Return an error as a page, if this transport has pages."""
        return None


class AuthMiddleware:
    def __init__(
        self, app: ASGIApp, routes: Sequence[ProtectedRoute], errors: ErrorResponder, services: Container
    ) -> None:
        self.routes = routes
        self._app = app
        self._open_routes = [route for route in routes if route.access is not Access.USER]
        self._address = services.get(Address)
        self._sign_ins = services.get(SignIns)
        self._sessions = services.get(SessionStore)
        self._errors = errors
        self._token = services.get(AccessToken)
        self._refusals = services.get(RefusalLog)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        connection = HTTPConnection(scope)
        app = self._app
        try:
            self._set_context(connection)
            scope["caller"] = self._authorize(connection)
        except Problem as problem:
            app = self._errors.respond(connection, problem)
        await app(scope, receive, _with_security_headers(send) if scope["type"] == "http" else send)

    def _set_context(self, connection: HTTPConnection) -> None:
        try:
            context = find_context(self._address, connection)
        except Forbidden as problem:
            self._refusals.refused_request(connection, str(problem))
            raise
        connection.scope.update(context=context, path=context.path)

    def _authorize(self, connection: HTTPConnection) -> Caller | None:
        caller = self._identify(connection)
        access, session_in_path = self._access_to(connection.scope)
        if access is Access.ANYONE:
            return caller
        if caller is None and self._sign_ins.was_signed_out(_secret_of(connection)):
            raise Unauthorized("This browser has been signed out.", code="signed_out")
        if caller is None:
            raise Unauthorized("Sign in first, or send the access token as `Authorization: Bearer <token>`.")
        is_own = access is Access.OWN_SESSION and caller.session == session_in_path
        if caller.session and not (access is Access.AGENTS or is_own):
            raise Forbidden("A session's token only reports its own status, and calls the operations for agents.")
        return caller

    def _identify(self, connection: HTTPConnection) -> Caller | None:
        tab = connection.headers.get("x-termyard-tab", "")[:MAX_TAB_LENGTH] or None
        scheme, _, token = connection.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            if self._token.matches(token.strip()):
                return Caller(tab=tab)
            if session := self._sessions.owner_of(token.strip()):
                return Caller(session=session)
            if connection.client:  # On the Unix socket, this is only the last hook of a closed session.
                self._refusals.failed_sign_in(connection, "its bearer token is wrong")
            return None
        device = self._sign_ins.recognise(_secret_of(connection), client_address(connection))
        return Caller(device=device, tab=tab) if device else None

    def _access_to(self, scope: Scope) -> tuple[Access, str | None]:
        for route, access in self._open_routes:
            match, matched = route.matches(scope)
            if match is Match.FULL:
                return access, matched["path_params"].get("id")
        return Access.USER, None


def _secret_of(connection: HTTPConnection) -> str:
    protocols: list[str] = connection.scope.get("subprotocols", [])
    offered = (each.removeprefix(SECRET_PROTOCOL) for each in protocols if each.startswith(SECRET_PROTOCOL))
    return next(offered, connection.headers.get(SECRET_HEADER, ""))


def _with_security_headers(send: Send) -> Send:
    async def send_secured(message: Message) -> None:
        if message["type"] == "http.response.start":
            headers = MutableHeaders(scope=message)
            for name, value in SECURITY_HEADERS.items():
                headers.setdefault(name, value)
        await send(message)

    return send_secured
