"""`termyard stop`: stops the server, and with `--all` the PTY host."""

import asyncio
import time
from contextlib import suppress
from pathlib import Path

import psutil
import typer

from termyard.host.client import HostClient
from termyard.host.location import HostLocation
from termyard.model.errors import Conflict
from termyard.store.folder import DataFolder, RunningServer

STOP_SECONDS = 15
POLL_SECONDS = 0.02


def stop_server(data_dir: Path, *, everything: bool) -> None:
    folder = DataFolder(data_dir)
    folder.require_local()
    if server := folder.running_server():
        end_server(folder, server)
        typer.echo("The server has stopped." if everything else "The server has stopped. Terminals go on running.")
    else:
        typer.echo(f"No server is running on {folder.path}.")
    if everything and folder.path.is_dir() and asyncio.run(_stop_host(HostLocation(folder.short_path))):
        typer.echo("Every terminal has been ended.")


def end_server(folder: DataFolder, server: RunningServer) -> None:
    if process := folder.server_process():
        with suppress(psutil.NoSuchProcess):
            process.terminate()
    elif folder.running_server() == server:
        raise Conflict(f"The server of {folder.path} is not a process of this machine. Stop it where it runs.")
    deadline = time.monotonic() + STOP_SECONDS
    while folder.running_server() == server:
        if time.monotonic() > deadline:
            raise Conflict(f"The server has not stopped in {STOP_SECONDS} s. `kill -9 {server.pid}` loses nothing.")
        time.sleep(POLL_SECONDS)


async def _stop_host(location: HostLocation) -> bool:
    try:
        host = await HostClient.connect(location.socket)
    except (FileNotFoundError, ConnectionError):
        return False
    await host.shut_down_host()
    return True
