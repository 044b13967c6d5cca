"""Each operation as an HTTP route."""

import asyncio
import json

from starlette.middleware import Middleware
from starlette.middleware.gzip import GZipMiddleware
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from termyard.features.core.module import Operation
from termyard.features.core.product import Product
from termyard.features.dispatcher import Dispatcher
from termyard.transports.bodies import json_object
from termyard.transports.calls import perform
from termyard.transports.gate import Access, Entrance, Transport
from termyard.transports.openapi import openapi_document


class Http(Transport):
    def __init__(self, product: Product, dispatcher: Dispatcher) -> None:
        self._operations = product.operations.values()
        self._dispatcher = dispatcher
        self._product = product
        self._document = ""
        self._making_document = asyncio.Lock()

    def entrances(self) -> list[Entrance]:
        return [
            Entrance(Route("/healthz", _report_health), Access.ANYONE),
            Entrance(Route("/api/openapi.json", self._describe_api), Access.AGENTS),
            *map(self._entrance_to, self._operations),
        ]

    async def _describe_api(self, _: Request) -> Response:
        """The document is made on demand: that takes longer than all the rest of a start, and the page never asks."""
        async with self._making_document:
            self._document = self._document or await asyncio.to_thread(
                lambda: json.dumps(openapi_document(self._product))
            )
        return Response(self._document, media_type="application/json")

    def _entrance_to(self, operation: Operation) -> Entrance:
        async def endpoint(request: Request) -> Response:
            fields = dict(request.query_params)
            if operation.takes_json:
                fields = {"machine": fields["machine"]} if "machine" in fields else {}
                fields |= await json_object(request, operation.max_bytes)
            result = await perform(self._dispatcher, operation, fields | request.path_params, request)
            if result is None:
                return Response(status_code=operation.status)
            return Response(result.model_dump_json(), operation.status, media_type="application/json")

        middleware = [Middleware(GZipMiddleware, compresslevel=4)] if operation.compressed else None
        route = Route(operation.path, endpoint, methods=[operation.method], name=operation.id, middleware=middleware)
        return Entrance(route, Access.AGENTS if operation.for_agents else Access.USER)


async def _report_health(_: Request) -> Response:
    return JSONResponse({"status": "ok"})
