"""Serves each operation as an HTTP route."""

import asyncio
import json
from typing import cast

from starlette.middleware import Middleware
from starlette.middleware.gzip import GZipMiddleware
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from termyard.core import module
from termyard.core.dispatcher import Dispatcher
from termyard.core.health import Health
from termyard.core.module import Operation
from termyard.core.product import Product
from termyard.transports.auth import Access, ProtectedRoute, Transport
from termyard.transports.openapi import openapi_document
from termyard.transports.requests import json_object, perform


class Http(Transport):
    def __init__(self, product: Product, dispatcher: Dispatcher, health: Health) -> None:
        self._health = health
        self._operations = product.operations.values()
        self._dispatcher = dispatcher
        self._product = product
        self._document = ""
        self._document_lock = asyncio.Lock()

    def routes(self) -> list[ProtectedRoute]:
        return [
            ProtectedRoute(Route("/healthz", self._report_health), Access.ANYONE),
            ProtectedRoute(Route("/api/openapi.json", self._describe_api), Access.AGENTS),
            *map(self._operation_route, self._operations),
            *(self._plain_route(route) for each in self._product.modules.values() for route in each.routes),
        ]

    async def _report_health(self, _: Request) -> Response:
        """Anyone may ask, so this gives only the topics. A message can name a path."""
        if outages := [notice.topic for notice in self._health.notices if notice.severity == "outage"]:
            return JSONResponse({"status": "unavailable", "failing": outages}, 503)
        return JSONResponse({"status": "ok"})

    async def _describe_api(self, _: Request) -> Response:
        """Serve the OpenAPI document. It is built on demand, as that is slow and the page never needs it."""
        async with self._document_lock:
            if not self._document:
                self._document = await asyncio.to_thread(lambda: json.dumps(openapi_document(self._product)))
        return Response(self._document, media_type="application/json")

    def _plain_route(self, route: module.Route) -> ProtectedRoute:
        async def endpoint(request: Request) -> Response:
            return cast(Response, await self._dispatcher.serve(route, request))

        return ProtectedRoute(Route(route.path, endpoint, methods=[route.method]))

    def _operation_route(self, operation: Operation) -> ProtectedRoute:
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
        return ProtectedRoute(route, Access.AGENTS if operation.for_agents else Access.USER)
