"""TODO."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

Arguments = tuple[str, ...]


@dataclass(frozen=True)
class Attachment:
    """What one launch adds to a command. Its files lie in the session's own folder."""

    args: Arguments = ()
    files: Mapping[Path, str] = field(default_factory=dict)
    env: Mapping[str, str] = field(default_factory=dict)


def fill(template: Arguments, value: str) -> Arguments:
    return tuple(argument.replace("{}", value) for argument in template)


def split_flags(args: Sequence[str]) -> list[str]:
    """With `--flag=value` as two."""
    return [word for arg in args for word in (arg.split("=", 1) if arg.startswith("--") else [arg])]
