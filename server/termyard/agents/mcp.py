"""Describes how a CLI gets MCP servers for one launch: Termyard's own, and those of the config file."""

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
    folder: Path  # Private to this launch.
    env: Mapping[str, str]  # The launch's environment.


@dataclass(frozen=True, kw_only=True)
class Mcp:
    # Adds to the user's servers, and never replaces them. It may read the disk, and raise `NotSetUp`.
    attach: Callable[[McpSite], Attachment]
    needs: Arguments = ()  # What the help must show.
    # Advice for when the CLI never asks for our tools.
    remedy: str = ""
    # Maps server names to files for `termyard integrate`, as in `HookSpec`.
    integration: Callable[[Sequence[str]], Mapping[str, str]] = lambda _: {}


class NotSetUp(Exception):
    """The CLI can't take the servers yet. The message says what to do."""


def common_entry(server: McpServer) -> Json:
    """Return a server's entry under `mcpServers`, as most CLIs spell it."""
    return {"command": server.command, "args": server.args, "env": server.env}


def json_file(path: Path, content: Json) -> dict[Path, str]:
    return {path: json.dumps(content, indent=2)}


def server_commands(site: McpSite) -> tuple[dict[str, list[str]], dict[Path, str]]:
    """Return each server's argv, and the scripts that start those with variables."""
    commands, scripts = {}, {}
    for name, server in site.servers.items():
        commands[name] = [server.command, *server.args]
        if server.env:
            scripts[path := site.folder / f"mcp-{name}.sh"] = start_script(server)
            commands[name] = ["/bin/sh", str(path)]
    return commands, scripts


def start_script(server: McpServer) -> str:
    """Return a script that starts the server, to keep its secret variables off the CLI's command line."""
    exports = "".join(f"export {name}={shlex.quote(value)}\n" for name, value in server.env.items())
    return f"{exports}exec {shlex.join((server.command, *server.args))}\n"
