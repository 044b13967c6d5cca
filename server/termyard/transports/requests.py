"""Shared by the HTTP transports: reads a request's body within a limit, and runs an operation for a request."""

import asyncio
from typing import Any

import pydantic_core
from pydantic import BaseModel
from starlette.requests import ClientDisconnect, Request

from termyard.core.dispatcher import Dispatcher
from termyard.core.module import Operation, RawBody
from termyard.model.errors import Invalid
from termyard.transports.auth import caller_of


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
