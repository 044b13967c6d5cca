"""Describes how to ask a CLI for its models, and finds the JSON in its output."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from termyard.agents.arguments import Arguments
from termyard.agents.models import Model

# JSON begins at the start of a line, also after a banner or a Content-Length header.
OPENING = re.compile(r"^[{\[]", re.MULTILINE)


def json_values(output: str) -> Iterator[Any]:
    decoder, position = json.JSONDecoder(), 0
    while opening := OPENING.search(output, position):
        try:
            value, position = decoder.raw_decode(output, opening.start())
        except (ValueError, RecursionError):
            position = opening.end()
        else:
            yield value


def json_objects(output: str) -> list[dict[str, Any]]:
    return [value for value in json_values(output) if isinstance(value, dict)]


def replies_by_id(output: str) -> dict[str, dict[str, Any]]:
    return {str(value["id"]): value for value in json_objects(output) if "id" in value and "method" not in value}


def json_lines(*messages: object) -> bytes:
    return b"".join(json.dumps(message).encode() + b"\n" for message in messages)


@dataclass(frozen=True)
class ModelListing:
    models: list[Model]
    signed_in: bool | None = None


@dataclass(frozen=True, kw_only=True)
class Discovery:
    """A command that lists models, without sending a prompt or running the user's hooks."""

    args: Arguments
    needs: Arguments  # What the help must show.
    # Parses its stdout, or raises ValueError.
    parse: Callable[[str], ModelListing]
    # These are written to its stdin, which stays open until `is_answered` accepts its stdout.
    requests: bytes = b""
    is_answered: Callable[[str], bool] | None = None
