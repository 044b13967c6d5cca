"""Parses OSC 133, the escape sequence by which a shell marks a prompt, a command's start and its end.

Any shell may print these marks. Those of our own hooks, in `agents/backends/shell/`, have more parameters:

- `termyard=1` tells them from the others.
- `marks` says what the hooks will mark from now on: `all`, only the `ends` of commands, or `none`.
- `entry` is the number of the entry in bash's history from which `cmdline_url` was taken.
- `unsure=1` means that this entry may be an earlier command's.
"""

import re
from dataclasses import dataclass
from typing import Literal, get_args
from urllib.parse import unquote

from termyard.model.redaction import redact
from termyard.status.tracked import truncate

Coverage = Literal["all", "ends", "none"]

MAX_COMMAND_LENGTH = 300
EXIT_CODE = re.compile(r"[0-9]{1,3}")
CONTINUATION_PROMPT = "> "


@dataclass(frozen=True)
class Mark:
    is_ours: bool = False
    text: str | None = None
    exit_code: int | None = None
    coverage: Coverage = "none"
    entry: str = ""


def read_mark(body: str, row: str) -> Mark:
    """Parse a mark. `row` is the screen's row above it."""
    _, first, *_ = parts = [*body.split(";"), ""]
    fields = {key: value for key, _, value in (part.partition("=") for part in parts)}
    line = unquote(fields.get("cmdline_url", ""))
    # A space before a command is the usual way to keep it off the record.
    is_hidden = line.startswith(" ") or ("unsure" in fields and not _ends_in_row(line, row))
    return Mark(
        is_ours="termyard" in fields,
        text=None if is_hidden else as_shown(line),
        exit_code=int(first) if EXIT_CODE.fullmatch(first) else None,
        coverage=next((each for each in get_args(Coverage) if each == fields.get("marks")), "none"),
        entry=fields.get("entry", ""),
    )


def as_shown(command: str) -> str | None:
    """Return a command as one short, printable line, with whatever looks like a credential masked."""
    first, _, rest = command.strip().partition("\n")
    line = "".join(each if each.isprintable() else " " for each in first) + (" …" if rest else "")
    return truncate(redact(line, {}), MAX_COMMAND_LENGTH) or None


def _ends_in_row(line: str, row: str) -> bool:
    """Whether the row shows the line after a prompt, or shows the end of a line that took several rows."""
    line, rest = line.strip(), row.removeprefix(CONTINUATION_PROMPT).strip()
    return bool(rest) and (rest.endswith(line) or line.endswith(rest))
