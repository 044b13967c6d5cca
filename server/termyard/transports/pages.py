"""What a browser loads: the canvas, the login page and the static files."""

import logging
from collections.abc import Sequence
from http import HTTPStatus
from urllib.parse import parse_qs

from starlette.middleware import Middleware
from starlette.middleware.gzip import GZipMiddleware
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

from termyard.features.access import SIGN_IN_LIFETIME, SignIns
from termyard.features.core.address import Address
from termyard.features.core.module import Operation
from termyard.features.core.services import Services
from termyard.model.errors import Unavailable
from termyard.store.folder import DataFolder
from termyard.transports.bodies import raw_body
from termyard.transports.gate import Access, Entrance, cookie_name
from termyard.transports.templates import STATIC, Templates

log = logging.getLogger(__name__)

MAX_FORM_BYTES = 1024 * 1024
USED_LINK = "That link has been used, or has expired. `termyard link` prints a new one."


class Assets(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        is_named_by_content = path.startswith("dist/assets/")
        response.headers["Cache-Control"] = "max-age=31536000, immutable" if is_named_by_content else "no-cache"
        return response


class Pages:
    def __init__(self, templates: Templates, sign_ins: SignIns, address: Address, folder: DataFolder) -> None:
        self._templates = templates
        self._sign_ins = sign_ins
        self._address = address
        self._cookie_name = cookie_name(folder)

    async def canvas(self, _: Request) -> Response:
        if not self._templates.page_is_built:
            raise Unavailable("The page has not been built. Start the server with `make run`.")
        return self._templates.render("app.html")

    async def login(self, request: Request) -> Response:
        # A HEAD comes from a link preview, which must not use the link up.
        code = request.query_params.get("code") if request.method == "GET" else None
        is_valid = code is not None and self._sign_ins.redeem_link_code(code)
        if (caller := request.scope["caller"]) and caller.device:
            return RedirectResponse("/", HTTPStatus.SEE_OTHER)
        if is_valid:
            return await self._sign_in(request)
        return self._login_page(USED_LINK if code else None)

    async def submit_token(self, request: Request) -> Response:
        form = parse_qs((await raw_body(request).read(MAX_FORM_BYTES)).decode(errors="replace"))
        if self._sign_ins.is_access_token(form.get("token", [""])[0].strip()):
            return await self._sign_in(request)
        log.warning("A sign-in from %s failed.", request.client.host if request.client else "the Unix socket")
        return self._login_page("That is not the access token.")

    def _login_page(self, error: str | None) -> Response:
        return self._templates.render("login.html", HTTPStatus.UNAUTHORIZED if error else HTTPStatus.OK, error=error)

    async def _sign_in(self, request: Request) -> Response:
        origin = self._address.hosts.get(request.headers.get("host", "").lower(), "")
        response = RedirectResponse("/", HTTPStatus.SEE_OTHER)
        response.set_cookie(
            self._cookie_name,
            await self._sign_ins.sign_in(),
            max_age=int(SIGN_IN_LIFETIME.total_seconds()),
            httponly=True,
            samesite="lax",  # Not strict, or a link from another app would open the login page.
            secure=origin.startswith("https:"),
        )
        return response


async def report_health(_: Request) -> Response:
    return JSONResponse({"status": "ok"})


def page_transport(services: Services, _: Sequence[Operation]) -> list[Entrance]:
    pages = services.get(Pages)
    assets = Mount("/static", Assets(directory=STATIC), middleware=[Middleware(GZipMiddleware, compresslevel=4)])
    return [
        Entrance(Route("/", pages.canvas)),
        Entrance(Route("/healthz", report_health), Access.ANYONE),
        Entrance(Route("/login", pages.login), Access.ANYONE),
        Entrance(Route("/login", pages.submit_token, methods=["POST"]), Access.ANYONE),
        Entrance(assets, Access.ANYONE),
    ]
