"""Writes or removes a systemd user unit for the server."""

import re
from pathlib import Path

import platformdirs
import typer

from termyard.cli.service.command import ServerCommand
from termyard.model.errors import BadUsage, Conflict
from termyard.store.files import write_private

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


def install(command: ServerCommand) -> None:
    path, (program, *arguments) = _own_unit(), command.argv
    if re.search(r"""["'\\\x00-\x1f]""", program):
        raise BadUsage(f"systemd can't run {program}, because of the quote or backslash in its path.")
    line = " ".join([_quoted(program), *(_quoted(each).replace("$", "$$") for each in arguments)])
    environment = "".join(f"Environment={_quoted(f'{name}={value}')}\n" for name, value in command.variables.items())
    write_private(path, HEADER + UNIT.format(command=line, environment=environment), mode=0o644)
    typer.echo(f"Wrote {path}.\n{NEXT_STEPS}")


def remove() -> None:
    if not (path := _own_unit()).exists():
        typer.echo(f"There is no {path}.")
        return
    (path.parent / "default.target.wants" / path.name).unlink(missing_ok=True)
    path.unlink()
    typer.echo(f"Removed {path}.\nA server that it has started runs until `termyard stop`.")


def _own_unit() -> Path:
    path = platformdirs.user_config_path("systemd") / "user" / "termyard.service"
    if path.exists() and not path.read_bytes().startswith(HEADER.encode()):
        raise Conflict(f"{path} was not written by Termyard, and is left as it is. Move it away first.")
    return path


def _quoted(word: str) -> str:
    """Quote a word as systemd.syntax(7) requires."""
    escaped = re.sub(r"""["\\\x00-\x1f]""", lambda match: f"\\x{ord(match[0]):02x}", word).replace("%", "%%")
    return escaped if re.fullmatch(r"[\w/.:=@-]+", escaped) else f'"{escaped}"'
