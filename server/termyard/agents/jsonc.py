"""JSON with comments and trailing commas, as some CLIs allow in their config files."""

import json
import re
from pathlib import Path

from termyard.model.base import Json

MAX_LENGTH = 1024 * 1024
# A string, which stays, or what JSONC adds to JSON.
COMMENT = re.compile(r'("(?:\\.|[^"\\])*")|//[^\n]*|/\*.*?\*/', re.DOTALL)
LAST_COMMA = re.compile(r'("(?:\\.|[^"\\])*")|,(?=\s*[]}])')


def as_json(text: str) -> str:
    return LAST_COMMA.sub(r"\1", COMMENT.sub(r"\1", text))


def text_of(path: Path) -> str:
    """As plain JSON. Blocks on the disk."""
    with path.open(encoding="utf-8-sig") as file:
        return as_json(file.read(MAX_LENGTH))


def read(path: Path) -> Json:
    """Blocks on the disk. Raises OSError and ValueError."""
    content: Json = json.loads(text_of(path))
    return content
