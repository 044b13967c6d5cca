"""Turns an exception into a response: JSON for a program, and a page for a person."""

import errno
from collections.abc import Callable, Sequence
from http import HTTPStatus

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, HTTPConnection
from starlette.responses import JSONResponse, Response

from termyard.host import open_files
from termyard.model.base import Output
from termyard.model.errors import Problem, Unauthorized

API_PREFIXES = ("/api/", "/hooks/", "/mcp/")


class ErrorDetail(Output):
    code: str
    message: str


class Error(Output):
    error: ErrorDetail


class ErrorResponder:
    def __init__(self, error_pages: Sequence[Callable[[HTTPConnection, int, str], Response | None]]) -> None:
        self._error_pages = error_pages

    async def handle(self, connection: HTTPConnection, error: Exception) -> Response:
        return self.respond(connection, error)

    def respond(self, connection: HTTPConnection, error: Exception) -> Response:
        status, detail = _explain(connection, error)
        wants_page = "text/html" in connection.headers.get("accept", "")
        if wants_page and not connection.scope["path"].startswith(API_PREFIXES):
            for error_page in self._error_pages:
                if page := error_page(connection, status, detail.message):
                    return page
        headers = {"WWW-Authenticate": "Bearer"} if isinstance(error, Unauthorized) else getattr(error, "headers", None)
        return JSONResponse(Error(error=detail).model_dump(), status, headers)


def _explain(connection: HTTPConnection, error: Exception) -> tuple[int, ErrorDetail]:
    if isinstance(error, Problem):
        return error.status, ErrorDetail(code=error.code, message=str(error))
    if isinstance(error, HTTPException):
        code = HTTPStatus(error.status_code).name.lower()
        fault = "There is nothing at" if error.status_code == HTTPStatus.NOT_FOUND else f"{error.detail} for"
        return error.status_code, ErrorDetail(code=code, message=f"{fault} {connection.scope['path']}.")
    if isinstance(error, ClientDisconnect):
        return 400, ErrorDetail(code="incomplete", message="The request was cut short.")
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return 503, ErrorDetail(code="storage", message="The server's disk is full. Free some space, and try again.")
    if isinstance(error, OSError) and error.errno == errno.EMFILE:
        message = f"{open_files.describe_limit()}. {open_files.REMEDY}"
        return 503, ErrorDetail(code=open_files.TOO_MANY_FILES, message=message)
    if isinstance(error, OSError):
        return 503, ErrorDetail(code="storage", message=f"The server could not use its disk: {error}.")
    return 500, ErrorDetail(code="internal", message="The server failed. Try again, or see its log for why.")
