"""Describes how a CLI is switched to another login, and kept to that login's provider."""

import json
import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path

from termyard.agents import jsonc
from termyard.agents.arguments import Arguments, Attachment
from termyard.model.base import Json

MAX_SETTINGS_LENGTH = 4 * 1024 * 1024


@dataclass(frozen=True)
class AccountContext:
    """One run of a CLI under an account."""

    account: Path
    cwd: Path
    # For this run's files.
    folder: Path
    # The login and provider variables from the agent's `env` in the config file. Only these apply.
    auth_env: Mapping[str, str]


# Joins the user's arguments and ours into the whole command. It may read the disk.
Pin = Callable[[AccountContext, Arguments, Attachment], Attachment]


def join_arguments(args: Arguments, ours: Attachment) -> Attachment:
    return Attachment((*args, *ours.args), ours.files, ours.env)


@dataclass(frozen=True, kw_only=True)
class Logout:
    """How to log out of a CLI that may keep a login outside its folder, as in the macOS Keychain."""

    args: Arguments
    # These make it print its config folder, since a wrapper may have replaced the account's.
    folder_args: Arguments
    folder_requests: bytes = b""


@dataclass(frozen=True, kw_only=True)
class AccountLayout:
    variable: str  # Selects the CLI's config folder, and so its login.
    default_folder: str  # The variable's default, relative to the home folder.
    # Patterns of variables that would override the login or its provider. They are not inherited.
    dropped_variables: tuple[str, ...]
    # Variables that keep the whole login inside the folder. `{}` is the folder.
    isolating_variables: Mapping[str, str] = field(default_factory=dict)
    # Paths in the user's own folder. Shared ones are symlinked. Seeded ones are copied once, as a login edits them.
    shared: tuple[str, ...] = ()
    shared_patterns: tuple[str, ...] = ()  # Globs at the top of that folder, for files that the user names.
    seeded: tuple[str, ...] = ()
    # Filters for JSON settings that no flag can override. A filter returns None to keep the file as it is.
    filters: Mapping[str, Callable[[AccountContext, Json], Json | None]] = field(default_factory=dict)
    # Overrides the login and provider in the user's and the project's settings.
    pin: Pin = lambda context, args, ours: join_arguments(args, ours)
    logout: Logout | None = None

    def folder_in(self, env: Mapping[str, str]) -> Path:
        return Path(env["HOME"], env.get(self.variable) or self.default_folder)


def matches_any(variable: str, patterns: tuple[str, ...]) -> bool:
    return any(fnmatchcase(variable, pattern) for pattern in patterns)


def variables_named_in(files: Iterable[Path], patterns: tuple[str, ...]) -> list[str]:
    """Return the matching variable names that appear in the files, in any syntax."""
    words = {word for file in files for word in re.findall(r"\b[A-Z][A-Z0-9_]+\b", read_settings(file))}
    return sorted(word for word in words if matches_any(word, patterns))


def read_settings(path: Path) -> str:
    """Read a regular file, or return "". Some secret managers put a pipe there, which would block."""
    with suppress(OSError):
        if path.is_file():
            with path.open(encoding="utf-8-sig", errors="replace") as file:
                return file.read(MAX_SETTINGS_LENGTH)
    return ""


def parse_settings(text: str) -> Json | None:
    """Parse a JSONC object, or return None."""
    with suppress(ValueError, RecursionError):
        if isinstance(value := json.loads(jsonc.as_json(text)), dict):
            return value
    return None
