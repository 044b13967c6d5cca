"""The sign-in commands: `termyard link`, `termyard devices` and `termyard token`."""

import asyncio
import json
from datetime import datetime
from pathlib import Path

import segno
import typer
from rich.console import Console
from rich.table import Table

from termyard.cli.client import Client
from termyard.model.base import Json
from termyard.model.errors import Conflict
from termyard.store.folder import DataFolder

FROM_ENVIRONMENT = "The running server has its access token from TERMYARD_TOKEN, so none is stored."


def print_link(data_dir: Path) -> None:
    link = _call(data_dir, "access.link")
    segno.make(link["url"], error="L").terminal(compact=True, border=2)
    typer.echo(link["url"])
    for url in link["other_urls"]:
        typer.echo(f"Or: {url}", err=True)
    if link["is_local"]:
        typer.echo("A phone can't open a loopback address. Give the server one that it can as --public-url.", err=True)


def list_devices(data_dir: Path, *, revoke: list[str], as_json: bool) -> None:
    for id in revoke:
        _call(data_dir, "device.revoke", id=id)
        typer.echo(f"{id} is signed out.", err=True)
    listing = _call(data_dir, "device.list")
    if as_json:
        typer.echo(json.dumps(listing, indent=2))
    elif not listing["devices"]:
        typer.echo("No browser is signed in. `termyard link` signs one in.")
    else:
        table = Table("Id", "Browser", "From", "Signed in", "Last seen", box=None, pad_edge=False)
        table.columns[0].no_wrap = True
        for each in listing["devices"]:
            seen = "connected" if each["is_connected"] else _local_time(each["seen_at"])
            if each["must_sign_in"]:
                seen += ", must sign in again"
            table.add_row(each["id"], each["name"], each["address"], _local_time(each["signed_in_at"]), seen)
        Console(markup=False, highlight=False).print(table)


def print_token(data_dir: Path, *, rotate: bool) -> None:
    folder = DataFolder(data_dir)
    if not folder.running_server():
        folder.create()
        token = folder.renew_token() if rotate else folder.stored_token()
    elif rotate:
        token = _call(data_dir, "access.rotate_token")["token"]
    elif _call(data_dir, "device.list")["can_rotate_token"]:
        token = folder.stored_token()
    else:
        raise Conflict(FROM_ENVIRONMENT)
    typer.echo(token)
    if rotate:
        typer.echo("Every browser is signed out. `termyard link` signs one in again.", err=True)


def _call(data_dir: Path, operation: str, **input: str) -> Json:
    return asyncio.run(Client.as_user(data_dir).call(operation, input))


def _local_time(moment: str) -> str:
    return f"{datetime.fromisoformat(moment).astimezone():%Y-%m-%d %H:%M}"
