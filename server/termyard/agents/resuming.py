"""Describes what a CLI needs to go on with a conversation: in another folder, on its default model, or much later."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from termyard.agents.arguments import Arguments
from termyard.model.choices import ModelChoices


@dataclass(frozen=True, kw_only=True)
class DefaultsQuery:
    """Asks a CLI what a new conversation would use, with no call to a model. A resumed one would keep its own."""

    # The choices that a resumed conversation keeps unless a flag replaces them.
    kept: tuple[str, ...]
    args: Arguments
    requests: bytes = b""
    # Takes the output so far, the chosen model, and the environment. Raises one of `PARSE_ERRORS` until the output is
    # complete. It may read the disk.
    parse: Callable[[str, str | None, Mapping[str, str]], ModelChoices]


@dataclass(frozen=True, kw_only=True)
class ResumeSpec:
    # These take the launch's folder, for a CLI that would return to the conversation's last one.
    folder_args: Arguments | None = None
    # Moves a transcript to where the CLI looks for it from a working folder, unless it is there. Blocking.
    move_transcript: Callable[[Path, Path], None] | None = None
    # Maps a conversation's id to globs for those of its files that the CLI deletes after a time.
    expiring_files: Callable[[str], tuple[str, ...]] | None = None
    defaults: DefaultsQuery | None = None
