"""What a session has on disk, and the small programs by which its terminal calls the server."""

import asyncio
import json
import shlex
import shutil
import sys
from collections.abc import Mapping
from pathlib import Path

from termyard.features.core.address import Address
from termyard.features.sessions.model import Record
from termyard.launch import hook_client
from termyard.launch.plan import HookRoute
from termyard.store.files import write_private
from termyard.store.folder import DataFolder

RENEW_LINK_SECONDS = 60


class SessionFiles:
    """`install`, `write` and `remove` block on the disk."""

    def __init__(self, folder: DataFolder, address: Address) -> None:
        self._folder = folder
        self._socket = folder.socket
        self._address = address
        self._hook = folder.programs / "hook"
        self._ctl = folder.programs / "ctl"

    def install(self) -> None:
        """Running agents hold these paths, so they stay the same when Termyard is upgraded, moved or removed."""
        script = self._hook.with_suffix(".py")
        write_private(script, Path(hook_client.__file__).read_text())
        # Outside any virtualenv, and with -I -S: no site packages to load, and deaf to the user's PYTHON* variables.
        python = shlex.quote(str(Path(sys.executable).resolve()))
        run_hook = f'[ -x {python} ] && exec {python} -I -S {shlex.quote(str(script))} "$@" >/dev/null 2>&1\nexit 0'
        run_ctl = f'exec {shlex.quote(sys.executable)} -E -P -m termyard ctl "$@"'
        write_private(self._hook, f"#!/bin/sh\n{run_hook}\n", mode=0o700)
        write_private(self._ctl, f"#!/bin/sh\n{run_ctl}\n", mode=0o700)

    def write(self, record: Record, launch_files: Mapping[Path, str]) -> None:
        hook_url = f"{self._address.direct_url}/hooks/{record.id}" if self._address.is_loopback else None
        contact = {"id": record.id, "token": record.token, "socket": str(self._socket), "hook_url": hook_url}
        self._folder.sessions.mkdir(mode=0o700, exist_ok=True)
        for path, text in {self._session_file(record.id): json.dumps(contact), **launch_files}.items():
            write_private(path, text)
        self.spool(record.id).mkdir(mode=0o700, exist_ok=True)

    def remove(self, id: str) -> None:
        for folder in (self._folder.sessions / id, self.uploads(id)):
            shutil.rmtree(folder, ignore_errors=True)

    async def keep_socket_reachable(self) -> None:
        """In a folder with a long path, it is reached by a link in /tmp."""
        while self._folder.short_path != self._folder.path:
            await asyncio.sleep(RENEW_LINK_SECONDS)
            await asyncio.to_thread(self._folder.shorten)

    def environment(self, id: str) -> dict[str, str]:
        session_file = str(self._session_file(id))
        return {"TERMYARD_SESSION_ID": id, "TERMYARD_SESSION_FILE": session_file, "TERMYARD_CTL": str(self._ctl)}

    def hook_route(self, id: str) -> HookRoute:
        return HookRoute(self._hook, self._folder.sessions / id)

    def spool(self, id: str) -> Path:
        return self._folder.sessions / id / "spool"

    def uploads(self, id: str) -> Path:
        return self._folder.uploads / id

    def _session_file(self, id: str) -> Path:
        return self._folder.sessions / id / "session.json"
