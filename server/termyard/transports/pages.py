"""Serves the app's page, the login page and the static files.

A browser sends no secret when it loads a page. So every page is public, and none may contain the user's data.
"""

import re
from contextlib import suppress
from dataclasses import dataclass
from http import HTTPStatus
from urllib.parse import parse_qsl

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection, Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

from termyard.features.access.sign_ins import SignIns
from termyard.features.access.token import AccessToken
from termyard.model.errors import Unavailable
from termyard.transports.auth import Access, ProtectedRoute, RefusalLog, Transport
from termyard.transports.requests import client_address, context_of, raw_body
from termyard.transports.templates import STATIC, Templates

MAX_FORM_BYTES = 64 * 1024
USED_LINK = "That link has been used, or has expired. `termyard link` prints a new one."
CODE_IN_LINK = re.compile(r"/login\?code=([\w-]+)")
# Version 0.1.0 set this cookie. It signs nobody in, and only says which of the listed devices this browser was.
OLD_COOKIE = re.compile(r"\btermyard_[0-9a-f]{8}=([\w-]+)")
# The build writes these beside each script and style sheet. Browsers ask for Brotli only over HTTPS and on localhost.
ENCODINGS = {"br": ".br", "gzip": ".gz"}


class Assets(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await self._compressed(path, scope) or await super().get_response(path, scope)
        response.headers["Vary"] = "Accept-Encoding"
        is_named_by_content = path.startswith("dist/assets/") or scope["query_string"].startswith(b"digest=")
        response.headers["Cache-Control"] = "max-age=31536000, immutable" if is_named_by_content else "no-cache"
        if path == "offline-worker.js":
            response.headers["Service-Worker-Allowed"] = "../"  # It serves the page, which is above its folder.
        return response

    async def _compressed(self, path: str, scope: Scope) -> Response | None:
        accepted = Headers(scope=scope).get("accept-encoding", "").replace(" ", "").split(",")
        for encoding in filter(accepted.__contains__, ENCODINGS):
            with suppress(HTTPException):
                # Its media type is guessed from its name, without this suffix.
                response = await super().get_response(path + ENCODINGS[encoding], scope)
                response.headers["Content-Encoding"] = encoding
                return response
        return None


@dataclass(eq=False)
class Pages(Transport):
    _templates: Templates
    _sign_ins: SignIns
    _token: AccessToken
    _refusals: RefusalLog

    def routes(self) -> list[ProtectedRoute]:
        assets = Mount("/static", Assets(directory=STATIC))
        return [
            ProtectedRoute(Route("/", self.canvas), Access.ANYONE),
            ProtectedRoute(Route("/login", self.login), Access.ANYONE),
            ProtectedRoute(Route("/login", self.sign_in, methods=["POST"]), Access.ANYONE),
            ProtectedRoute(assets, Access.ANYONE),
        ]

    async def canvas(self, request: Request) -> Response:
        return self._render("app.html", request)

    async def login(self, request: Request) -> Response:
        """Show the login page. It posts a link's code back, so a preview or a browser without storage spends none."""
        code = request.query_params.get("code")
        return self._render("login.html", request, code=code, was_signed_out=self._was_signed_out(request))

    async def sign_in(self, request: Request) -> Response:
        """Return a page with the browser's new secret, unless the form has a secret that is still valid."""
        form = dict(parse_qsl((await raw_body(request).read(MAX_FORM_BYTES)).decode(errors="replace")))
        token, earlier = form.get("token", "").strip(), form.get("secret", "")
        # An installed app has no address bar, so the token's field takes a link too.
        code = link[1] if (link := CODE_IN_LINK.search(token)) else form.get("code")
        is_valid = self._sign_ins.redeem_link_code(code) if code else self._token.matches(token)
        if self._sign_ins.recognise(earlier, client_address(request)):
            return RedirectResponse(context_of(request).base, HTTPStatus.SEE_OTHER)
        if not is_valid:
            reason = "its link is wrong, used or expired" if code else "the access token is wrong"
            self._refusals.failed_sign_in(request, reason)
            error = USED_LINK if code else "That is not the access token."
            return self._render("login.html", request, HTTPStatus.UNAUTHORIZED, error=error)
        user_agent = request.headers.get("user-agent", "")
        secret = await self._sign_ins.sign_in(user_agent, client_address(request), _old_cookies(request))
        return self._render("login.html", request, secret=secret, was_signed_out=self._was_signed_out(request, earlier))

    def _was_signed_out(self, request: Request, secret: str = "") -> bool:
        return any(map(self._sign_ins.was_signed_out, [secret] if secret else _old_cookies(request)))

    def _render(self, name: str, request: Request, status: int = HTTPStatus.OK, **values: object) -> Response:
        if not self._templates.page_is_built:
            raise Unavailable("The page has not been built. Start the server with `make run`.")
        base, server_id = context_of(request).base, self._sign_ins.server_id
        return self._templates.render(name, status, base=base, server_id=server_id, **values)

    def error_page(self, connection: HTTPConnection, status: int, message: str) -> Response:
        if status == HTTPStatus.UNAUTHORIZED:  # Every page is public, so signing in would not help here.
            status, message = HTTPStatus.NOT_FOUND, f"There is nothing at {connection.scope['path']}."
        # If the host name was refused, every link and file would be refused too.
        base = context_of(connection).base if "context" in connection.scope else None
        title = HTTPStatus(status).phrase
        return self._templates.render("error.html", status, base=base, status=status, title=title, message=message)


def _old_cookies(request: Request) -> list[str]:
    return OLD_COOKIE.findall(request.headers.get("cookie", ""))
