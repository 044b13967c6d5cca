"""`termyard ctl`. In a session's terminal it acts as that session, and anywhere else as the user."""

import json
import os
import sys
from pathlib import Path

import typer

from termyard.cli.client import Client, Json
from termyard.model.errors import BadUsage, Problem
from termyard.model.settings import load_data_dir


def run_operation(operation: str | None, input: str, *, data_dir: Path | None, config: Path | None) -> None:
    fields = _parse(sys.stdin.buffer.read() if input == "-" else input)
    session_file = None if data_dir or config else os.environ.get("TERMYARD_SESSION_FILE")
    try:
        if session_file:
            client = Client.as_session(Path(session_file))
        else:
            client = Client.as_user(load_data_dir(data_dir=data_dir, config=config))
        result = client.call(operation, fields) if operation else _list(client, for_agents=bool(session_file))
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


def _list(client: Client, *, for_agents: bool) -> Json:
    entries = {id: endpoint.description for id, endpoint in client.operations.items()}
    return {id: entry["description"] for id, entry in entries.items() if entry["x-for-agents"] or not for_agents}


def _print(result: Json) -> None:
    typer.echo(json.dumps(result, indent=2, ensure_ascii=False))
