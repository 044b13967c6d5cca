"""`termyard service`: has systemd or launchd run the server."""

import os
import sys

import typer

from termyard.cli.service import launchd, systemd
from termyard.cli.service.command import server_command
from termyard.cli.settings import load_data_dir
from termyard.model.errors import Conflict
from termyard.model.settings import load_settings
from termyard.store.folder import DataFolder
from termyard.transports.listeners import load_certificate, require_encryption


def install_service(**flags: object) -> None:
    has_launchd, settings = _has_launchd(), load_settings(**flags)
    require_encryption(settings)
    load_certificate(settings)
    command = server_command(settings, flags)
    if has_launchd:
        launchd.install(command, DataFolder(load_data_dir(**flags)), has_log_file=settings.log_file is not None)
    else:
        systemd.install(command)
    if os.environ.get("TERMYARD_TOKEN"):
        typer.echo("\nTERMYARD_TOKEN is left out of the service. `termyard token` prints the token that it uses.")


def remove_service() -> None:
    (launchd.remove if _has_launchd() else systemd.remove)()


def _has_launchd() -> bool:
    if sys.platform not in ("darwin", "linux"):
        raise Conflict("A service needs systemd on Linux, or launchd on macOS. Run `termyard serve` instead.")
    return sys.platform == "darwin"
