"""Serves the operations for agents as MCP tools. `termyard mcp` speaks the protocol itself, and calls these routes."""

from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from termyard.core.dispatcher import AgentCalled, Dispatcher
from termyard.core.events import Events
from termyard.core.module import Operation
from termyard.core.product import Product
from termyard.model.errors import NotFound
from termyard.transports.auth import Access, ProtectedRoute, Transport
from termyard.transports.requests import caller_of, json_object, perform


class Mcp(Transport):
    def __init__(self, product: Product, dispatcher: Dispatcher, events: Events) -> None:
        operations = product.operations.values()
        self._tools = {each.tool_name: each for each in operations if each.for_agents and not each.takes_file}
        self._dispatcher = dispatcher
        self._events = events

    def routes(self) -> list[ProtectedRoute]:
        return [
            ProtectedRoute(Route("/mcp/tools", self._list_tools), Access.AGENTS),
            ProtectedRoute(Route("/mcp/tools/{name}", self._call_tool, methods=["POST"]), Access.AGENTS),
        ]

    async def start(self) -> None:
        self._descriptions = [_describe(operation) for operation in self._tools.values()]

    async def _list_tools(self, request: Request) -> Response:
        if session := caller_of(request).session:
            self._events.publish(AgentCalled(session))
        return JSONResponse({"tools": self._descriptions})

    async def _call_tool(self, request: Request) -> Response:
        if not (operation := self._tools.get(name := request.path_params["name"])):
            raise NotFound(f"There is no tool {name!r}. Choose one of: {', '.join(self._tools)}.")
        result = await perform(self._dispatcher, operation, await json_object(request, operation.max_bytes), request)
        return Response(result.model_dump_json() if result else "{}", media_type="application/json")


def _describe(operation: Operation) -> dict[str, Any]:
    return {
        "name": operation.tool_name,
        "description": operation.description,
        "inputSchema": operation.input.model_json_schema(schema_generator=_BriefSchema),
        "annotations": {"readOnlyHint": operation.is_read_only, "openWorldHint": False},
    }


class _BriefSchema(GenerateJsonSchema):
    """Generates short schemas. A model pays for every word in every turn, and the server checks the input anyway."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def nullable_schema(self, schema: core_schema.NullableSchema) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        return {key: value for key, value in super().default_schema(schema).items() if value is not None}

    def str_schema(self, schema: core_schema.StringSchema) -> JsonSchemaValue:
        return {"type": "string"}

    def model_schema(self, schema: core_schema.ModelSchema) -> JsonSchemaValue:
        return {key: value for key, value in super().model_schema(schema).items() if key != "title"}
