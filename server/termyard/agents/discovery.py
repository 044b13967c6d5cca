"""Picking JSON out of what a CLI prints, which may have banners and framing around it."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from termyard.agents.arguments import Arguments
from termyard.agents.models import Model

# At the start of a line, or of a body after its Content-Length header.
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
    """How to ask the CLI for its models, with no prompt sent and none of the user's hooks run."""

    args: Arguments
    needs: Arguments  # What the help must show.
    # From its stdout. Raises ValueError.
    parse: Callable[[str], ModelListing]
    # For a CLI that serves requests: these go to its stdin, which stays open until its stdout holds every answer.
    requests: bytes = b""
    is_answered: Callable[[str], bool] | None = None
