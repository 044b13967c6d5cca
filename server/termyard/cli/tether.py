"""`termyard tether`: starts a server for a hub, over ssh. The server outlives the connection."""

import os
import subprocess
import sys
import time
from pathlib import Path

import typer

from termyard import __version__
from termyard.model.errors import Unavailable
from termyard.model.machines import TetherInfo
from termyard.store.folder import DataFolder

START_SECONDS, POLL_SECONDS = 40, 0.05


def tether(data_dir: Path) -> None:
    folder = DataFolder(data_dir)
    folder.create()
    folder.require_local()
    env = _link_ssh_agent(folder)
    if not folder.is_listening():
        _start_server(folder, env)
    server = folder.require_server()
    typer.echo(TetherInfo(termyard=__version__, socket=str(folder.socket), token=server.key).model_dump_json())
    sys.stdin.read(1)


def _link_ssh_agent(folder: DataFolder) -> dict[str, str]:
    """Point SSH_AUTH_SOCK at a symlink, since a forwarded agent's path changes with each connection."""
    if not (forwarded := os.environ.get("SSH_AUTH_SOCK")):
        return dict(os.environ)
    (link := folder.short_path / "agent.sock").unlink(missing_ok=True)
    link.symlink_to(forwarded)
    return os.environ | {"SSH_AUTH_SOCK": str(link)}


def _start_server(folder: DataFolder, env: dict[str, str]) -> None:
    flags = ["--headless", "--no-port", f"--data-dir={folder.path}", f"--log-file={folder.log}"]
    with folder.log.open("ab") as log:
        server = subprocess.Popen(
            [sys.executable, "-P", "-m", "termyard", "serve", *flags],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=log,
            env=env,
            start_new_session=True,
        )
    deadline = time.monotonic() + START_SECONDS
    while not folder.is_listening():
        # Probing the lock earlier could block the new server. Another hub's server may have won it.
        if server.poll() is not None and not folder.running_server():
            last_line = folder.log.read_text(errors="replace").strip().rpartition("\n")[2]
            raise Unavailable(f"Its server did not start. {last_line.removeprefix('termyard: ')}")
        if time.monotonic() > deadline:
            raise Unavailable(f"Its server has not started in {START_SECONDS} s. See {folder.log} there.")
        time.sleep(POLL_SECONDS)
