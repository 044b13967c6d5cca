"""How a CLI is given MCP servers for one launch: Termyard's own, and those of the config file."""

import json
import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from termyard.agents.arguments import Arguments, Attachment
from termyard.model.base import Json
from termyard.model.config import McpServer


@dataclass(frozen=True)
class McpSite:
    servers: Mapping[str, McpServer]
    folder: Path  # Private, and gone when the launch is.
    env: Mapping[str, str]  # The launch's own.


@dataclass(frozen=True, kw_only=True)
class Mcp:
    # It adds to the user's own servers, and never replaces them. It may read the disk, and raise `NotSetUp`.
    attach: Callable[[McpSite], Attachment]
    needs: Arguments = ()  # What the help must show.
    # What to do when the CLI never asks for our tools.
    remedy: str = ""
    # For `termyard integrate`, as in `Hooks`, from the names of the servers.
    integration: Callable[[Sequence[str]], Mapping[str, str]] = lambda _: {}


class NotSetUp(Exception):
    """The CLI can't be given them as things stand. The message says what to do."""


def common_entry(server: McpServer) -> Json:
    """As most CLIs spell a server, under `mcpServers`."""
    return {"command": server.command, "args": server.args, "env": server.env}


def json_file(path: Path, content: Json) -> dict[Path, str]:
    return {path: json.dumps(content, indent=2)}


def start_script(server: McpServer) -> str:
    """For `sh`, where a CLI would take the server's variables, which may be secrets, only on its command line."""
    exports = "".join(f"export {name}={shlex.quote(value)}\n" for name, value in server.env.items())
    return f"{exports}exec {shlex.join((server.command, *server.args))}\n"
