"""Reading a request's body, within a limit."""

from typing import Any

import pydantic_core
from starlette.requests import Request

from termyard.features.core.module import RawBody
from termyard.model.errors import Invalid


def raw_body(request: Request) -> RawBody:
    return RawBody(request.stream(), int(request.headers.get("content-length", 0)))


async def json_object(request: Request, limit: int) -> dict[str, Any]:
    """An empty body counts as an empty object."""
    content = (await raw_body(request).read(limit)).removeprefix(b"\xef\xbb\xbf")
    try:
        value = pydantic_core.from_json(content or b"{}", allow_inf_nan=False)
    except ValueError as error:
        raise Invalid(f"The request's body is not valid JSON: {error}.", code="bad_json") from None
    if not isinstance(value, dict):
        raise Invalid("The request's body must be a JSON object.", code="bad_json")
    return value
