"""`termyard ctl`: calls an operation, as the session inside its terminal and as the user elsewhere."""

import asyncio
import json
import sys
from pathlib import Path
from typing import Any

import typer

from termyard.cli.client import Client, endpoints_in, find_endpoint
from termyard.model.base import Json
from termyard.model.errors import BadUsage, Problem


def run_operation(
    operation: str | None, input: str, *, data_dir: Path | None, config: Path | None, explain: bool
) -> None:
    fields = _parse(sys.stdin.buffer.read() if input == "-" else input)
    try:
        client = Client.find(data_dir=data_dir, config=config)
        if not operation:
            result = _list(asyncio.run(client.openapi()), for_agents=client.is_session)
        elif explain:
            result = _explain(asyncio.run(client.openapi()), operation)
        else:
            result = asyncio.run(client.call(operation, fields))
    except BadUsage:
        raise
    except Problem as problem:
        _print({"error": {"code": problem.code, "message": str(problem)}})
        raise typer.Exit(1) from None
    _print(result)


def _parse(text: str | bytes) -> Json:
    try:
        fields = json.loads(text)
    except ValueError as error:
        raise BadUsage(f"The input is not valid JSON: {error}.") from None
    if not isinstance(fields, dict):
        raise BadUsage('The input must be a JSON object, such as \'{"id": "..."}\'.')
    return fields


def _list(document: Json, *, for_agents: bool) -> Json:
    entries = {id: endpoint.description for id, endpoint in endpoints_in(document).items()}
    return {id: entry["description"] for id, entry in entries.items() if entry["x-for-agents"] or not for_agents}


def _explain(document: Json, operation: str) -> Json:
    """Describe an operation's path, query and body fields as one JSON Schema."""
    entry = find_endpoint(document, operation).description
    body = entry.get("requestBody", {}).get("content", {}).get("application/json", {}).get("schema", {})
    properties = {each["name"]: each["schema"] for each in entry["parameters"]} | body.get("properties", {})
    return {
        "description": entry["description"],
        "required": [*(each["name"] for each in entry["parameters"] if each["required"]), *body.get("required", ())],
        "properties": _inline_refs(properties, document["components"]["schemas"]),
    }


def _inline_refs(value: Any, schemas: Json) -> Any:
    if isinstance(value, list):
        return [_inline_refs(each, schemas) for each in value]
    if not isinstance(value, dict):
        return value
    if (name := value.get("$ref", "").rpartition("/")[2]) in schemas:
        others = {key: each for key, each in schemas.items() if key != name}  # A schema may be recursive.
        return _inline_refs(schemas[name] | {key: each for key, each in value.items() if key != "$ref"}, others)
    return {key: _inline_refs(each, schemas) for key, each in value.items()}


def _print(result: Json) -> None:
    typer.echo(json.dumps(result, indent=2, ensure_ascii=False))
