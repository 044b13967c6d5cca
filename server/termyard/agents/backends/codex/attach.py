"""Passes our hooks and MCP servers to Codex as `-c` flags, and marks only those hooks as trusted."""

import hashlib
import json
import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from typing import Any

import tomlkit

from termyard.agents.arguments import Arguments, Attachment
from termyard.agents.backends.codex.terminal import TITLE_ITEMS
from termyard.agents.mcp import Mcp, McpSite, server_commands
from termyard.agents.status_sources import HookContext
from termyard.model.base import Json
from termyard.model.tools import CALL_SECONDS, OWN_SERVER

EVENTS = (
    *("SessionStart", "UserPromptSubmit", "PreToolUse", "PermissionRequest", "PostToolUse"),
    *("SubagentStart", "SubagentStop", "Stop"),
)
# Interrupt keeps its short default, since the user is waiting for it.
TIMEOUT_SECONDS = dict.fromkeys(EVENTS, 5) | {"Interrupt": 1}
# Codex's name for the config layer of `-c` flags. Hooks and trust in its other layers stay.
FLAG_LAYER = "/<session-flags>/config.toml"
JOINED_FLAG = re.compile(r"-c=?|--config=")

# By default its first turn waits only one second for MCP servers, and ours takes longer to start. Marking ours as
# required would end Codex whenever it failed.
GRACE_SECONDS = 8
OWN_SETTINGS = {"tool_timeout_sec": CALL_SECONDS, "startup_timeout_sec": 30, "default_tools_approval_mode": "approve"}


def attach_hooks(context: HookContext) -> Attachment:
    """Add our hooks. A `-c` replaces an earlier one of the same key, so the user's are repeated."""
    given, command = _given_hooks(context.args), context.command()
    trust = given["state"] if isinstance(given.get("state"), dict) else {}
    settings: Json = {}
    for event, seconds in TIMEOUT_SECONDS.items():
        groups = given[event] if isinstance(given.get(event), list) else []
        name = re.sub(r"\B(?=[A-Z])", "_", event).lower()
        hook = {"type": "command", "command": command, "timeout": seconds}
        settings[f"hooks.{event}"] = [*groups, {"hooks": [hook]}]
        trust[f"{FLAG_LAYER}:{name}:{len(groups)}:0"] = {"trusted_hash": _hash(name, hook)}
    settings |= {"hooks.state": trust, "tui.terminal_title": TITLE_ITEMS}
    return Attachment(as_flags(settings))


def as_flags(settings: Json) -> Arguments:
    return tuple(word for key, value in settings.items() for word in ("-c", f"{key}={_toml(value)}"))


def settings_in(args: Arguments) -> Iterator[str]:
    """Yield the `key=value` of each `-c` flag."""
    for before, argument in pairwise(("", *args)):
        if (flag := JOINED_FLAG.match(argument)) or before in ("-c", "--config"):
            yield argument[flag.end() :] if flag else argument


def _given_hooks(args: Arguments) -> Json:
    hooks: Json = {}
    for setting in settings_in(args):
        with suppress(ValueError, TypeError):
            hooks |= tomllib.loads(setting).get("hooks", {})
    return hooks


def _hash(event: str, hook: Json) -> str:
    """Hash a hook as Codex does. If its method changes, it asks the user to review our hooks."""
    described = {"event_name": event, "hooks": [hook | {"async": False}]}
    text = json.dumps(described, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return f"sha256:{hashlib.sha256(text.encode()).hexdigest()}"


def _toml(value: Any) -> str:
    """Format a value as one line of TOML."""
    if isinstance(value, dict):
        return "{" + ",".join(f"{tomlkit.key(key).as_string()}={_toml(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list):
        return f"[{','.join(map(_toml, value))}]"
    return str(tomlkit.item(value).as_string())


def _attach_mcp(site: McpSite) -> Attachment:
    settings: Json = {"mcp_optional_startup_grace_ms": GRACE_SECONDS * 1000}
    commands, files = server_commands(site)
    for name, (command, *args) in commands.items():
        entry = {"command": command, "args": args, **(OWN_SETTINGS if name == OWN_SERVER else {})}
        settings |= {f"mcp_servers.{name}.{key}": value for key, value in entry.items()}
    return Attachment(as_flags(settings), files)


MCP = Mcp(attach=_attach_mcp, needs=("mcp",), remedy="Type /mcp there to see why.")
