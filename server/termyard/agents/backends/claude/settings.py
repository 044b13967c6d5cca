"""Reads the user's `--settings`. Claude Code heeds only the last such flag, so ours must contain theirs."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from termyard.agents.accounts import parse_settings, read_settings
from termyard.agents.arguments import Arguments
from termyard.model.base import Json
from termyard.model.errors import Invalid

FLAG = "--settings"
# In a rule, a path with one leading slash starts at the folder of its settings file. With two, it starts at the root.
ANCHORED_RULE = re.compile(r"^(Read|Edit|Write|NotebookEdit|Glob|Grep)\(/(?!/)")
GLOB_CHARACTER = re.compile(r"[*?\[\]]")


def take_settings(args: Arguments) -> tuple[Arguments, str | None]:
    """Return the arguments without `--settings`, and its last value."""
    others, value, remaining = [], None, iter(args)
    for argument in remaining:
        if argument.partition("=")[0] == FLAG:
            value = argument.partition("=")[2] or next(remaining, None)
        else:
            others.append(argument)
    return tuple(others), value


def load_settings(source: str, cwd: Path, unwritten: Mapping[Path, str]) -> Json:
    """Parse the flag's value, so that it means the same in a file elsewhere. Blocking."""
    is_inline = source.lstrip().startswith("{")
    path = cwd / os.path.expanduser(source)  # noqa: PTH111 (Path.expanduser raises on an unknown user)
    if (settings := parse_settings(source if is_inline else unwritten.get(path) or read_settings(path))) is None:
        raise Invalid(f"{FLAG} must be given a JSON object, or a file that holds one.", code="bad_choice")
    if isinstance(permissions := settings.get("permissions"), dict):
        folder = Path(os.path.normpath(cwd if is_inline else path.parent))
        for kind in ("allow", "ask", "deny"):
            if isinstance(rules := permissions.get(kind), list):
                permissions[kind] = [_from_root(rule, folder) if isinstance(rule, str) else rule for rule in rules]
    return settings


def _from_root(rule: str, folder: Path) -> str:
    escaped = GLOB_CHARACTER.sub(r"\\\g<0>", str(folder).rstrip("/"))
    return ANCHORED_RULE.sub(lambda found: f"{found[1]}(/{escaped}/", rule)
