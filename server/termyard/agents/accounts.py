"""How a CLI is given another login than the user's, and is kept to that login's own provider."""

import json
import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path

from termyard.agents.arguments import Arguments, Attachment
from termyard.model.base import Json

MAX_SETTINGS_LENGTH = 4 * 1024 * 1024
STRING = r'("(?:\\.|[^"\\])*")'
COMMENT = re.compile(rf"{STRING}|//[^\n]*|/\*.*?\*/", re.DOTALL)
TRAILING_COMMA = re.compile(rf"{STRING}|,(?=\s*[}}\]])")


@dataclass(frozen=True)
class AccountContext:
    """One run of a CLI under an account."""

    account: Path
    cwd: Path
    # For files that this run alone needs.
    folder: Path
    # What the agent's `env` in the config file says of the login and the provider. It is the one thing that counts.
    chosen: Mapping[str, str]


# From the user's own arguments and what we add to them, the whole command. It may read the disk.
Pin = Callable[[AccountContext, Arguments, Attachment], Attachment]


def unpinned(args: Arguments, ours: Attachment) -> Attachment:
    return Attachment((*args, *ours.args), ours.files, ours.env)


@dataclass(frozen=True, kw_only=True)
class Logout:
    """For a CLI that may keep a login outside its folder, as in the macOS Keychain."""

    args: Arguments
    # These make it print the folder that it uses, since a wrapper may have put another in place of the account's.
    folder_args: Arguments
    folder_requests: bytes = b""


@dataclass(frozen=True, kw_only=True)
class AccountLayout:
    variable: str  # Points the CLI at another config folder, and so at another login.
    usual_folder: str  # What the variable stands for when it is not set, below the home folder.
    # Patterns of the variables that would beat the login, or send it elsewhere. They are not inherited.
    overriding: tuple[str, ...]
    # Further variables that keep the whole login inside the folder, for which `{}` stands.
    confining: Mapping[str, str] = field(default_factory=dict)
    # Paths in the user's own folder. Shared ones are linked. Seeded ones are copied once, since a login writes to them.
    shared: tuple[str, ...] = ()
    shared_patterns: tuple[str, ...] = ()  # For files that the user names, at the top of that folder.
    seeded: tuple[str, ...] = ()
    # For those of them that no flag can overrule: what an account may see of the JSON, or None for the file as it is.
    filters: Mapping[str, Callable[[AccountContext, Json], Json | None]] = field(default_factory=dict)
    # Overrules what the user's and the project's settings say of the login and the provider.
    pin: Pin = lambda site, args, ours: unpinned(args, ours)
    logout: Logout | None = None

    def folder_in(self, env: Mapping[str, str]) -> Path:
        return Path(env["HOME"], env.get(self.variable) or self.usual_folder)


def matches_any(variable: str, patterns: tuple[str, ...]) -> bool:
    return any(fnmatchcase(variable, pattern) for pattern in patterns)


def variables_named_in(files: Iterable[Path], patterns: tuple[str, ...]) -> list[str]:
    """Those of the variables that the files may set, in whatever syntax."""
    words = {word for file in files for word in re.findall(r"\b[A-Z][A-Z0-9_]+\b", read_settings(file))}
    return sorted(word for word in words if matches_any(word, patterns))


def read_settings(path: Path) -> str:
    """Empty where there is no file to read. A pipe, which some secret managers put there, would block."""
    with suppress(OSError):
        if path.is_file():
            with path.open(encoding="utf-8-sig", errors="replace") as file:
                return file.read(MAX_SETTINGS_LENGTH)
    return ""


def parse_settings(text: str) -> Json | None:
    """A JSON object, which may have comments and trailing commas. None for anything else."""
    with suppress(ValueError, RecursionError):
        if isinstance(value := json.loads(TRAILING_COMMA.sub(r"\1", COMMENT.sub(r"\1", text))), dict):
            return value
    return None
