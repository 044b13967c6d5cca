"""Writes each session's files, and installs the small programs with which its terminal calls the server."""

import asyncio
import json
import shutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from termyard.core.address import Address
from termyard.core.product import Product
from termyard.launch import hook_client
from termyard.launch.programs import command_script, hook_script
from termyard.launch.request import ServerEndpoints
from termyard.model.config import McpServer
from termyard.sessions.record import SessionRecord
from termyard.sessions.rows import SessionRow
from termyard.store.files import write_private
from termyard.store.folder import DataFolder

RENEW_LINK_SECONDS = 60


class SessionFiles:
    """The methods from `install` to `remove` block on the disk."""

    def __init__(self, folder: DataFolder, address: Address, product: Product) -> None:
        self._transports = product.transports
        self._folder = folder
        self._socket = folder.socket
        self._address = address
        self._hook = folder.programs / "hook"
        self._ctl = folder.programs / "ctl"
        self._mcp = folder.programs / "mcp"

    def install(self) -> None:
        """Install the programs. Running agents use these paths, so they must survive an upgrade, move or removal."""
        self._folder.sessions.mkdir(mode=0o700, exist_ok=True)
        script = self._hook.with_suffix(".py")
        write_private(script, Path(hook_client.__file__).read_text())
        write_private(self._hook, hook_script(script), mode=0o700)
        for program in (self._ctl, self._mcp):
            write_private(program, command_script(program.name), mode=0o700)

    def are_installed(self) -> bool:
        return self._hook.exists() and self._folder.sessions.exists()

    def write(self, record: SessionRecord, launch_files: Mapping[Path, str]) -> None:
        url = self._address.plain_loopback_url
        hook_url = f"{url}/hooks/{record.id}" if url and "hooks" in self._transports else None
        connection = {"id": record.id, "token": record.token, "socket": str(self._socket), "hook_url": hook_url}
        self._folder.sessions.mkdir(mode=0o700, exist_ok=True)
        copy = SessionRow.of(record).model_dump_json()
        own = {self._session_file(record.id): json.dumps(connection), self._record_file(record.id): copy}
        for path, text in {**own, **launch_files}.items():
            write_private(path, text)
        self.spool(record.id).mkdir(mode=0o700, exist_ok=True)

    def ids(self) -> list[str]:
        return [folder.name for folder in self._folder.sessions.glob("*")]

    def read_record(self, id: str) -> SessionRecord | None:
        """Return a session as it was at its last launch or the server's last start, for when the database lacks it."""
        with suppress(OSError, ValueError):
            record = SessionRow.parse(self._record_file(id).read_text(encoding="utf-8")).to_record()
            return record if record.id == id else None
        return None

    def remove(self, id: str) -> None:
        shutil.rmtree(self._folder.sessions / id, ignore_errors=True)

    async def keep_socket_reachable(self) -> None:
        """Keep renewing the link in /tmp through which a socket in a long path is reached."""
        while self._folder.short_path != self._folder.path:
            await asyncio.sleep(RENEW_LINK_SECONDS)
            await asyncio.to_thread(self._folder.shorten)

    def environment(self, id: str) -> dict[str, str]:
        return {
            "TERMYARD_SESSION_ID": id,
            "TERMYARD_SESSION_FILE": str(self._session_file(id)),
            "TERMYARD_CTL": str(self._ctl),
            "TERMYARD_HOOK": str(self._hook) if "hooks" in self._transports else "",
        }

    def endpoints(self, id: str) -> ServerEndpoints:
        # The file is passed as a flag, because some CLIs don't pass their environment on to MCP servers.
        mcp_server = McpServer(command=str(self._mcp), args=["--session-file", str(self._session_file(id))])
        return ServerEndpoints(
            self._folder.sessions / id,
            hook_client=self._hook if "hooks" in self._transports else None,
            mcp_server=mcp_server if "mcp" in self._transports else None,
            has_ctl="http" in self._transports,
        )

    def spool(self, id: str) -> Path:
        return self._folder.sessions / id / "spool"

    def details(self, id: str) -> Path:
        return self._folder.sessions / id / "requests"

    def _record_file(self, id: str) -> Path:
        return self._folder.sessions / id / "record.json"

    def _session_file(self, id: str) -> Path:
        return self._folder.sessions / id / "session.json"
