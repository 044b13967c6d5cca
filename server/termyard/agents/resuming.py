"""Describes what a CLI needs to go on with a conversation: in another folder, on its default model, or much later."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from termyard.agents.arguments import Arguments
from termyard.model.choices import ModelChoices


@dataclass(frozen=True)
class DefaultsContext:
    """The launch whose defaults are wanted."""

    model: str | None  # If one has been chosen, only its traits are.
    cwd: Path
    env: Mapping[str, str]
    # The conversation has been given an effort, which the CLI may keep.
    had_effort: bool = False


@dataclass(frozen=True, kw_only=True)
class DefaultsQuery:
    """Asks a CLI what a new conversation would use, with no call to a model. A resumed one would keep its own."""

    # The choices that a resumed conversation keeps unless a flag replaces them.
    kept: tuple[str, ...]
    args: Arguments
    requests: bytes = b""
    # Needed for a CLI that waits for more requests.
    is_answered: Callable[[str], bool] = lambda _: False
    # Takes the output. It may read the disk.
    parse: Callable[[str, DefaultsContext], ModelChoices]


@dataclass(frozen=True, kw_only=True)
class ResumeSpec:
    # These take the folder to go on in, for a CLI that would return to the conversation's last one.
    folder_args: Arguments | None = None
    # These tell our plug-in that the user has chosen the launch's folder for the conversation.
    move_variables: Mapping[str, str] = field(default_factory=dict)
    # Moves a transcript to where the CLI looks for it from a working folder, unless it is there. Blocking.
    move_transcript: Callable[[Path, Path], None] | None = None
    # For a CLI that resumes nowhere else, finds a conversation's folder from its id and the environment. Blocking.
    only_folder: Callable[[str, Mapping[str, str]], Path | None] = lambda *_: None
    # False for a CLI whose fork works in its parent's folder, wherever it is started.
    forks_elsewhere: bool = True
    # Takes a transcript's path, and saves choices as that conversation's own. No process may have it open. Blocking.
    save_model: Callable[[Path, ModelChoices], None] | None = None
    # Maps a conversation's id to globs for the files and folders that the CLI deletes with an old transcript.
    # None if it deletes no transcripts.
    expiring_files: Callable[[str], tuple[str, ...]] | None = None
    # Makes a transcript look new to the CLI's clean-up. Blocking.
    renew_transcript: Callable[[Path], None] = os.utime
    defaults: DefaultsQuery | None = None
