"""The command and the variables with which a service runs the server. They hold no secret."""

import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from termyard.model.settings import Settings, given_settings

# These settings have no flag, so they are passed as variables.
WITHOUT_FLAG = ("save_screens",)
MAC_FOLDER = "Library/Application Support"


class ServerCommand(NamedTuple):
    argv: list[str]
    variables: dict[str, str]


def server_command(settings: Settings, flags: dict[str, object]) -> ServerCommand:
    given = given_settings(flags).keys() - {"open", "no_link", "modules", "transports", "machines"}
    # A service lacks this shell's XDG_* variables, so its folders are passed as flags.
    named = ({"data_dir"} & settings.model_fields_set) | ({"config"} if settings.config.exists() else set())
    argv = [*_lasting_command(), "serve", "--no-link", *_flags(settings, (given | named) - {*WITHOUT_FLAG})]
    variables = {f"TERMYARD_{name.upper()}": str(getattr(settings, name)) for name in WITHOUT_FLAG if name in given}
    is_mac = sys.platform == "darwin"
    # --config would require a file that doesn't exist yet. On macOS, the variable would mislead programs in terminals.
    if "config" not in given | named and not (is_mac and settings.config.parents[1] == Path.home() / MAC_FOLDER):
        variables["XDG_CONFIG_HOME"] = str(settings.config.parents[1])
    # The default folder gets no flag, since machines that share a home folder share the service's file.
    if "data_dir" not in named and settings.data_dir.parent != Path.home() / (MAC_FOLDER if is_mac else ".local/share"):
        variables["XDG_DATA_HOME"] = str(settings.data_dir.parent)
    return ServerCommand(argv, variables)


def _lasting_command() -> list[str]:
    """Prefer an installer's link to us. It stays, while an upgrade may move a Python whose path has a version in it."""
    link, script = shutil.which("termyard"), Path(sys.executable).with_name("termyard")
    if link and Path(link).is_absolute() and Path(link) != script and Path(link).resolve() == script.resolve():
        return [link]
    return [sys.executable, "-P", "-m", "termyard"]


def _flags(settings: Settings, names: set[str]) -> Iterator[str]:
    for name in (name for name in Settings.model_fields if name in names):
        flag, value = f"--{name.replace('_', '-')}", getattr(settings, name)
        if isinstance(value, bool):
            yield from [flag] if value else []
        else:
            yield from (f"{flag}={each}" for each in (value if isinstance(value, list) else [value]))
