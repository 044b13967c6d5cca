"""Picking JSON out of what a CLI prints, which may have banners and framing around it."""

import json
import re
from collections.abc import Iterator
from typing import Any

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
