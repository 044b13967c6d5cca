"""Builds the OpenAPI document, from which the page's types are generated too."""

from pydantic import BaseModel
from pydantic.json_schema import JsonSchemaMode, models_json_schema

from termyard import __version__
from termyard.core.module import Operation
from termyard.core.product import Product
from termyard.model.base import Json
from termyard.transports.errors import Error

REFERENCE = "#/components/schemas/{model}"


def _in_path(name: str) -> Json:
    return {"name": name, "in": "path", "required": True, "schema": {"type": "string"}}


def _json_content(schema: Json) -> Json:
    return {"content": {"application/json": {"schema": schema}}}


FAILURE = {"description": "A failure", **_json_content({"$ref": REFERENCE.format(model="Error")})}
HEALTH_RESPONSES = {
    "200": {"description": "The server is up"},
    "503": {"description": "The server is up, but a part that `failing` names is not"},
}
OBJECT = _json_content({"type": "object"})
MACHINE = {
    "name": "machine",
    "in": "query",
    "required": False,
    "schema": {"type": "string", "description": "The machine to run on, if no id in the input decides that."},
}

# The routes that are not operations, by transport.
OTHER_ROUTES: dict[str, dict[str, Json]] = {
    "http": {
        "/healthz": {"get": {"security": [], "responses": HEALTH_RESPONSES}},
        "/api/openapi.json": {"get": {"responses": {"200": {"description": "This document"}, "default": FAILURE}}},
    },
    "websocket": {
        "/ws": {
            "get": {"responses": {"101": {"description": "A WebSocket of ClientMessage, ServerMessage and bytes"}}}
        },
    },
    "hooks": {
        "/hooks/{id}": {
            "post": {
                "description": "Report a session's status: its agent's own hook payload, or `state` and `message`.",
                "parameters": [_in_path("id"), {"name": "event", "in": "query", "schema": {"type": "string"}}],
                "requestBody": {"required": True, **OBJECT},
                "responses": {"200": {"description": "Accepted", **OBJECT}, "default": FAILURE},
            }
        },
        "/hooks/{id}/wait": {
            "post": {
                "description": "For the hook client: wait a moment for the user's answer to this hook's request.",
                "parameters": [_in_path("id")],
                "requestBody": {"required": True, **OBJECT},
                "responses": {
                    "200": {"description": "What the hook is to print", **OBJECT},
                    "202": {"description": "The request is still open"},
                    "default": FAILURE,
                },
            }
        },
    },
    "mcp": {
        "/mcp/tools": {
            "get": {"responses": {"200": {"description": "The tools, as MCP lists them", **OBJECT}, "default": FAILURE}}
        },
        "/mcp/tools/{name}": {
            "post": {
                "description": "For `termyard mcp`: call a tool, with all of its input in the body.",
                "parameters": [_in_path("name")],
                "requestBody": {"required": False, **OBJECT},
                "responses": {"200": {"description": "Its result", **OBJECT}, "default": FAILURE},
            }
        },
    },
}


def openapi_document(product: Product) -> Json:
    operations = product.operations.values()
    messages = [product.hello_model, *(message for module in product.modules.values() for message in module.messages)]
    sent: list[type[BaseModel]] = [Error, *messages, *filter(None, (each.output for each in operations))]
    received: list[type[BaseModel]] = [product.tab_message_model, *(each.input for each in operations)]
    models: list[tuple[type[BaseModel], JsonSchemaMode]] = [(model, "serialization") for model in sent]
    models += [(model, "validation") for model in received]
    # If a plug-in's model has the same name as another, pydantic gives both longer names.
    references, definitions = models_json_schema(models, ref_template=REFERENCE)
    schemas = definitions["$defs"]
    schemas["ServerMessage"] = {"anyOf": [references[each, "serialization"] for each in messages]}
    schemas.setdefault("Error", references[Error, "serialization"])
    paths = {path: each for name in product.transports for path, each in OTHER_ROUTES.get(name, {}).items()}
    for operation in operations:
        input = schemas[references[operation.input, "validation"]["$ref"].rpartition("/")[2]]
        output = references[operation.output, "serialization"] if operation.output else None
        entry = paths.setdefault(operation.path, {})[operation.method.lower()] = _describe(operation, input, output)
        if "machines" in product.modules and "machine" not in input["properties"]:
            entry["parameters"].append(MACHINE)
    return {
        "openapi": "3.1.0",
        "info": {"title": "Termyard", "version": __version__},
        "security": [{"token": []}],
        "paths": paths,
        "components": {"schemas": schemas, "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
    }


def _describe(operation: Operation, input: Json, output: Json | None) -> Json:
    success = {"description": "Done", **(_json_content(output) if output else {})}
    entry: Json = {
        "operationId": operation.id,
        "description": operation.description,
        "x-for-agents": bool(operation.for_agents),
        "x-read-only": operation.is_read_only,
        "parameters": [],
        "responses": {str(operation.status): success, "default": FAILURE},
    }
    body: Json = {}
    required = input.get("required", [])
    for name, schema in input["properties"].items():
        place = "path" if f"{{{name}}}" in operation.path else "query"
        if place == "query" and operation.takes_json:
            body[name] = schema
        else:
            entry["parameters"].append({"name": name, "in": place, "required": name in required, "schema": schema})
    if body:
        needed = [name for name in required if name in body]
        schema = {"type": "object", "properties": body, "required": needed, "additionalProperties": False}
        entry["requestBody"] = {"required": bool(needed), **_json_content(schema)}
    elif operation.takes_file:
        content = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}
        entry["requestBody"] = {"required": True, "content": content}
    return entry
