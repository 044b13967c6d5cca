"""Reads JSON with comments and trailing commas, which some CLIs allow in their config files."""

import json
import re
from pathlib import Path

from termyard.model.base import Json

MAX_LENGTH = 1024 * 1024
# Strings are matched too, so that their content is kept.
COMMENT = re.compile(r'("(?:\\.|[^"\\])*")|//[^\n]*|/\*.*?\*/', re.DOTALL)
LAST_COMMA = re.compile(r'("(?:\\.|[^"\\])*")|,(?=\s*[]}])')


def as_json(text: str) -> str:
    return LAST_COMMA.sub(r"\1", COMMENT.sub(r"\1", text))


def text_of(path: Path) -> str:
    """Read a file as plain JSON text. Blocking."""
    with path.open(encoding="utf-8-sig") as file:
        return as_json(file.read(MAX_LENGTH))


def read(path: Path) -> Json:
    """Parse a file, or raise OSError or ValueError. Blocking."""
    content: Json = json.loads(text_of(path))
    return content
