"""Each operation as an HTTP route."""

import json
from collections.abc import Sequence

from pydantic import ValidationError
from starlette.middleware import Middleware
from starlette.middleware.gzip import GZipMiddleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from termyard.features.core.module import Caller, Operation, RawBody
from termyard.features.core.services import Services
from termyard.model.base import Input
from termyard.model.errors import Invalid, describe
from termyard.transports.bodies import json_object, raw_body
from termyard.transports.gate import Access, Entrance, caller_of
from termyard.transports.openapi import openapi_document

# Room for the 16 MiB of input that a terminal queues.
MAX_JSON_BYTES = 17 * 1024 * 1024


def http_transport(services: Services, operations: Sequence[Operation]) -> list[Entrance]:
    document = json.dumps(openapi_document(operations))

    async def describe_api(_: Request) -> Response:
        return Response(document, media_type="application/json")

    return [
        Entrance(Route("/api/openapi.json", describe_api), Access.AGENTS),
        *(_entrance_to(operation, services) for operation in operations),
    ]


def _entrance_to(operation: Operation, services: Services) -> Entrance:
    per_request = (operation.input, Caller, RawBody)
    fixed: dict[str, object] = {
        name: services.get(kind) for name, kind in operation.parameters.items() if kind not in per_request
    }

    async def endpoint(request: Request) -> Response:
        given = {operation.input: await _read_input(operation, request), Caller: caller_of(request)}
        given[RawBody] = raw_body(request)
        arguments = {name: given[kind] for name, kind in operation.parameters.items() if name not in fixed}
        result = await operation.handler(**fixed, **arguments)
        if result is None:
            return Response(status_code=operation.status)
        return Response(result.model_dump_json(), operation.status, media_type="application/json")

    middleware = [Middleware(GZipMiddleware, compresslevel=4)] if operation.compressed else None
    route = Route(operation.path, endpoint, methods=[operation.method], name=operation.id, middleware=middleware)
    return Entrance(route, Access.AGENTS if operation.for_agents else Access.USER)


async def _read_input(operation: Operation, request: Request) -> Input:
    fields = await json_object(request, MAX_JSON_BYTES) if operation.takes_json else dict(request.query_params)
    try:
        return operation.input.model_validate(fields | request.path_params)
    except ValidationError as error:
        raise Invalid(f"The request is not valid: {describe(error)}.") from None
