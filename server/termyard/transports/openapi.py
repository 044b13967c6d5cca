"""The OpenAPI document, from which the page's types are generated too."""

from collections.abc import Sequence
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import JsonSchemaMode, models_json_schema

from termyard import __version__
from termyard.features.core.module import Operation, RawBody
from termyard.transports.failures import Error
from termyard.transports.socket_messages import ClientMessage, ServerMessage

Json = dict[str, Any]

REFERENCE = "#/components/schemas/{model}"
ID_IN_PATH = {"name": "id", "in": "path", "required": True, "schema": {"type": "string"}}


def _json_content(schema: Json) -> Json:
    return {"content": {"application/json": {"schema": schema}}}


FAILURE = {"description": "A failure", **_json_content({"$ref": REFERENCE.format(model="Error")})}

OTHER_ROUTES: dict[str, Json] = {
    "/healthz": {"get": {"security": [], "responses": {"200": {"description": "The server is up"}}}},
    "/api/openapi.json": {"get": {"responses": {"200": {"description": "This document"}, "default": FAILURE}}},
    "/ws": {"get": {"responses": {"101": {"description": "A WebSocket of ClientMessage, ServerMessage and bytes"}}}},
    "/hooks/{id}": {
        "post": {
            "description": "Report a session's status: its agent's own hook payload, or `state` and `message`.",
            "parameters": [ID_IN_PATH, {"name": "event", "in": "query", "schema": {"type": "string"}}],
            "requestBody": {"required": True, **_json_content({"type": "object"})},
            "responses": {"200": {"description": "Taken", **_json_content({"type": "object"})}, "default": FAILURE},
        }
    },
}


def openapi_document(operations: Sequence[Operation]) -> Json:
    sent: list[type[BaseModel]] = [Error, ServerMessage, *filter(None, (each.output for each in operations))]
    received: list[type[BaseModel]] = [ClientMessage, *(each.input for each in operations)]
    models: list[tuple[type[BaseModel], JsonSchemaMode]] = [(model, "serialization") for model in sent]
    models += [(model, "validation") for model in received]
    schemas = models_json_schema(models, ref_template=REFERENCE)[1]["$defs"]
    paths = dict(OTHER_ROUTES)
    for operation in operations:
        entry = _describe(operation, schemas[operation.input.__name__])
        paths.setdefault(operation.path, {})[operation.method.lower()] = entry
    return {
        "openapi": "3.1.0",
        "info": {"title": "Termyard", "version": __version__},
        "security": [{"token": []}],
        "paths": paths,
        "components": {"schemas": schemas, "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
    }


def _describe(operation: Operation, input: Json) -> Json:
    success: Json = {"description": "Done"}
    if operation.output:
        success |= _json_content({"$ref": REFERENCE.format(model=operation.output.__name__)})
    entry: Json = {
        "operationId": operation.id,
        "description": operation.description,
        "x-for-agents": operation.for_agents,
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
    elif RawBody in operation.parameters.values():
        content = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}
        entry["requestBody"] = {"required": True, "content": content}
    return entry
