"""Gives OpenCode our plug-in and MCP servers for one launch.

The plug-in is for its TUI, since only that knows the visible conversation and dialogs. A server plug-in would also be
loaded by a nested `opencode run`, and would make each start wait for an npm install in the user's config folder.
"""

import json
import re
from importlib.resources import files
from pathlib import Path

from termyard.agents import jsonc
from termyard.agents.arguments import Attachment
from termyard.agents.mailbox import mailbox_files
from termyard.agents.mcp import Mcp, McpSite, NotSetUp, json_file, server_commands
from termyard.agents.status_sources import HookContext
from termyard.model.base import Json
from termyard.model.tools import CALL_SECONDS, OWN_SERVER

TUI_VARIABLE = "OPENCODE_TUI_CONFIG"
TUI_CONFIG = "termyard-tui.json"
SOURCES = {
    name: files(__package__).joinpath(name).read_text()
    for name in ("plugin.js", "watcher.js", "conversation.js", "hook-sender.js", "prompts.js")
}

FILE_VARIABLE, TEXT_VARIABLE = "OPENCODE_CONFIG", "OPENCODE_CONFIG_CONTENT"
MCP_CONFIG = "termyard-mcp.json"


def attach_plugin(context: HookContext) -> Attachment:
    """Name an extra config file in the variable. If the user has set it, their file is merged into ours."""
    try:
        config = _users_config(context.env.get(TUI_VARIABLE))
    except (OSError, ValueError, TypeError, LookupError, AttributeError):
        return Attachment()  # The user's settings matter more than our status.
    folder = context.folder / "opencode"
    config["plugin"] = [*config.get("plugin", ()), [(folder / "plugin.js").as_uri(), {"client": context.client}]]
    written = {folder / name: text for name, text in (SOURCES | {TUI_CONFIG: json.dumps(config, indent=2)}).items()}
    return Attachment(
        files=written | mailbox_files(context.folder, folder), env={TUI_VARIABLE: str(folder / TUI_CONFIG)}
    )


def _users_config(name: str | None) -> Json:
    # A Termyard that was started inside OpenCode inherits our own file.
    if not name or (path := Path(name)).name == TUI_CONFIG:
        return {}
    if not path.is_absolute():
        raise ValueError(name)
    if not path.is_file():
        return {}
    text = jsonc.text_of(path)
    config: Json = json.loads(re.sub(r"\{file:(?![/~])", lambda _: f"{{file:{path.parent}/", text))
    return config | {"plugin": [_with_absolute_path(each, path.parent) for each in config.get("plugin", ())]}


def _with_absolute_path(plugin: str | list[object], folder: Path) -> object:
    """Make a plug-in's relative path absolute. A plug-in is a name, or a name and options."""
    if isinstance(plugin, list):
        return [_with_absolute_path(str(plugin[0]), folder), *plugin[1:]]
    return (folder / plugin).as_uri() if plugin.startswith(".") else plugin


def _attach_mcp(site: McpSite) -> Attachment:
    commands, files = server_commands(site)
    servers: dict[str, Json] = {name: {"type": "local", "command": command} for name, command in commands.items()}
    if OWN_SERVER in servers:
        servers[OWN_SERVER]["timeout"] = CALL_SECONDS * 1000
    # Both variables add to its config. A Termyard started inside OpenCode inherits our own file.
    if Path(site.env.get(FILE_VARIABLE) or MCP_CONFIG).name == MCP_CONFIG:
        path = site.folder / MCP_CONFIG
        return Attachment(files=files | json_file(path, {"mcp": servers}), env={FILE_VARIABLE: str(path)})
    try:
        config = json.loads(site.env.get(TEXT_VARIABLE) or "{}")
        config["mcp"] = servers | config.get("mcp", {})
    except (ValueError, TypeError, AttributeError):
        raise NotSetUp(f"Unset {FILE_VARIABLE}, or make {TEXT_VARIABLE} plain JSON.") from None
    return Attachment(files=files, env={TEXT_VARIABLE: json.dumps(config)})


MCP = Mcp(attach=_attach_mcp, needs=("mcp",), remedy="Type /status there to see why.")
