"""Command-line arguments, their templates, and what a launch adds to a command."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

Arguments = tuple[str, ...]


@dataclass(frozen=True)
class Attachment:
    """The arguments, files and variables that one launch adds. The files lie in the session's folder."""

    args: Arguments = ()
    files: Mapping[Path, str] = field(default_factory=dict)
    env: Mapping[str, str] = field(default_factory=dict)


def fill(template: Arguments, value: str) -> Arguments:
    return tuple(argument.replace("{}", value) for argument in template)


def split_flags(args: Sequence[str]) -> list[str]:
    """Split each `--flag=value` in two."""
    return [word for arg in args for word in (arg.split("=", 1) if arg.startswith("--") else [arg])]
