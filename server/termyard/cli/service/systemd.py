"""`termyard service`: installs or removes a systemd user unit for the server."""

import os
import re
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

import platformdirs
import typer

from termyard.model.errors import BadUsage, Conflict
from termyard.model.settings import Settings, given_settings, load_settings
from termyard.store.files import write_private
from termyard.transports.listeners import load_certificate, require_encryption

HEADER = (
    "# Written by `termyard service install`, which replaces it. Put changes in `systemctl --user edit termyard`.\n"
)
UNIT = """
[Unit]
Description=Termyard
# It may have to wait for a private network's address, however long that takes.
StartLimitIntervalSec=0

[Service]
Type=exec
ExecStart={command}
{environment}Restart=on-failure
RestartSec=3
# The PTY host and the terminals are in this unit too, and must outlive the server.
KillMode=process
# Otherwise one build that runs out of memory would stop the server.
OOMPolicy=continue
TasksMax=infinity

[Install]
WantedBy=default.target
"""
NEXT_STEPS = """
Start it now and at every boot, and keep it running when you log out:

  termyard stop
  loginctl enable-linger
  systemctl --user daemon-reload
  systemctl --user enable termyard
  systemctl --user restart termyard

Then `termyard link` signs you in. After an upgrade, repeat the last command. Terminals go on running."""
# These settings have no flag, so they are passed as variables.
WITHOUT_FLAG = ("save_screens",)


def install_service(**flags: object) -> None:
    path, settings = _own_unit(), load_settings(**flags)
    require_encryption(settings)
    load_certificate(settings)
    program, *arguments = _lasting_command()
    if re.search(r"""["'\\\x00-\x1f]""", program):
        raise BadUsage(f"systemd can't run {program}, because of the quote or backslash in its path.")
    given = given_settings(flags).keys() - {"open", "no_link", "modules", "transports", "machines"}
    # A service lacks this shell's XDG_* variables, so its folders are passed as flags.
    named = ({"data_dir"} & settings.model_fields_set) | ({"config"} if settings.config.exists() else set())
    arguments += ["serve", "--no-link", *_flags(settings, (given | named) - {*WITHOUT_FLAG})]
    command = " ".join([_quoted(program), *(_quoted(each).replace("$", "$$") for each in arguments)])
    variables = [f"TERMYARD_{name.upper()}={getattr(settings, name)}" for name in WITHOUT_FLAG if name in given]
    if "config" not in given | named:  # --config would require a file that doesn't exist yet.
        variables.append(f"XDG_CONFIG_HOME={settings.config.parents[1]}")
    # The default folder gets no flag, since machines that share a home folder share this unit.
    if "data_dir" not in named and settings.data_dir.parent != Path.home() / ".local" / "share":
        variables.append(f"XDG_DATA_HOME={settings.data_dir.parent}")
    environment = "".join(f"Environment={_quoted(each)}\n" for each in variables)
    write_private(path, HEADER + UNIT.format(command=command, environment=environment), mode=0o644)
    typer.echo(f"Wrote {path}.\n{NEXT_STEPS}")
    if os.environ.get("TERMYARD_TOKEN"):
        typer.echo("\nTERMYARD_TOKEN is left out of the unit. `termyard token` prints the token that it uses.")


def remove_service() -> None:
    if not (path := _own_unit()).exists():
        typer.echo(f"There is no {path}.")
        return
    (path.parent / "default.target.wants" / path.name).unlink(missing_ok=True)
    path.unlink()
    typer.echo(f"Removed {path}.\nA server that it has started runs until `termyard stop`.")


def _lasting_command() -> list[str]:
    """Prefer an installer's link to us. It stays, while an upgrade may move a Python whose path has a version in it."""
    link, script = shutil.which("termyard"), Path(sys.executable).with_name("termyard")
    if link and Path(link).is_absolute() and Path(link) != script and Path(link).resolve() == script.resolve():
        return [link]
    return [sys.executable, "-P", "-m", "termyard"]


def _own_unit() -> Path:
    if sys.platform != "linux":
        raise Conflict("A service needs systemd, which only Linux has. Run `termyard serve` instead.")
    path = platformdirs.user_config_path("systemd") / "user" / "termyard.service"
    if path.exists() and not path.read_bytes().startswith(HEADER.encode()):
        raise Conflict(f"{path} was not written by Termyard, and is left as it is. Move it away first.")
    return path


def _flags(settings: Settings, names: set[str]) -> Iterator[str]:
    for name in (name for name in Settings.model_fields if name in names):
        flag, value = f"--{name.replace('_', '-')}", getattr(settings, name)
        if isinstance(value, bool):
            yield from [flag] if value else []
        else:
            yield from (f"{flag}={each}" for each in (value if isinstance(value, list) else [value]))


def _quoted(word: str) -> str:
    """Quote a word as systemd.syntax(7) requires."""
    escaped = re.sub(r"""["\\\x00-\x1f]""", lambda match: f"\\x{ord(match[0]):02x}", word).replace("%", "%%")
    return escaped if re.fullmatch(r"[\w/.:=@-]+", escaped) else f'"{escaped}"'
