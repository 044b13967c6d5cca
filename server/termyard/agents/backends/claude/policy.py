"""Reads whether an organisation's policy makes Claude Code refuse `--mcp-config`, and exit. Blocking."""

import os
import plistlib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from xml.parsers.expat import ExpatError

from termyard.agents.accounts import parse_settings, read_settings
from termyard.agents.backends.claude.accounts import ACCOUNTS
from termyard.model.base import Json

# The last is where WSL inherits the policy of Windows.
FOLDERS = ("/etc/claude-code", "/Library/Application Support/ClaudeCode", "/mnt/c/Program Files/ClaudeCode")
PREFERENCES, PLIST = Path("/Library/Managed Preferences"), "com.anthropic.claudecode.plist"
# A helper computes the policy at each start, so it can't be known in advance.
FORBIDDING_KEYS = ("disableSideloadFlags", "policyHelper", "policyHelpers")


def forbids_mcp_config(env: Mapping[str, str]) -> bool:
    """Any source counts, even one that another overrides. A wrong yes costs MCP, but a wrong no costs the launch."""
    has_fixed_servers = any(os.path.lexists(Path(folder, "managed-mcp.json")) for folder in FOLDERS)
    return has_fixed_servers or any(policy.get(key) for policy in _policies(env) for key in FORBIDDING_KEYS)


def _policies(env: Mapping[str, str]) -> Iterator[Json]:
    # The first is its copy of the settings that the organisation keeps on Anthropic's servers.
    files = [ACCOUNTS.folder_in(env) / "remote-settings.json"]
    for folder in map(Path, FOLDERS):
        files.append(folder / "managed-settings.json")
        with suppress(OSError):
            files += (folder / "managed-settings.d").glob("*.json")
    yield from (parse_settings(read_settings(file)) or {} for file in files)
    for file in (PREFERENCES / env.get("USER", "") / PLIST, PREFERENCES / PLIST):
        with suppress(OSError, ValueError, TypeError, ExpatError):
            yield dict(plistlib.loads(file.read_bytes()))
