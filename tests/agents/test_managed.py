"""Real CLIs on a machine whose administrator restricts them. The policy exists only in a private mount namespace."""

import json
import shlex

import pytest

from tests.agents.harness import REPLY, TIMEOUT_SECONDS
from tests.agents.install import update_json, write
from tests.agents.model_steps import Say
from tests.agents.user_files import marker_file

NO_SIDELOADING = {"disableSideloadFlags": True}
CLAUDE_POLICIES = {
    "managed-mcp.json": {"mcpServers": {}},
    "managed-settings.json": NO_SIDELOADING,
    "managed-settings.d/10-flags.json": NO_SIDELOADING,
}
ONLY_APPROVED = {
    "allowManagedHooksOnly": True,
    "allowManagedMcpServersOnly": True,
    "allowedMcpServers": [],
    "strictKnownMarketplaces": [],
    "strictPluginOnlyCustomization": True,
    "permissions": {"disableBypassPermissionsMode": "disable"},
}
STRICT_POLICIES = {
    "claude": {"claude-code/managed-settings.json": ONLY_APPROVED | {"allowManagedPermissionRulesOnly": True}},
    "codex": {
        "codex/requirements.toml": 'allow_managed_hooks_only = true\nallowed_sandbox_modes = ["read-only"]\n'
        'mcp_servers.approved.identity.command = "approved"'
    },
    "copilot": {"github-copilot/managed-settings.json": ONLY_APPROVED | NO_SIDELOADING},
    "gemini": {"gemini-cli/settings.json": {"mcp": {"allowed": ["approved"]}, "hooksConfig": {"enabled": False}}},
    "opencode": {"opencode/opencode.json": {"mcp": {"termyard": {"enabled": False}}, "plugin": []}},
}


def manage(harness, files):
    """Makes the server and all that it starts see these files in /etc."""
    server = harness.server
    for name, content in files.items():
        write(server.root / "etc" / name, content)
    script = 'mount -t overlay overlay -o "lowerdir=$0:/etc" /etc && exec "$@"'
    argv = ["unshare", "--mount", "sh", "-c", script, str(server.root / "etc"), str(server.command)]
    server.command = server.install("managed-termyard", f'#!/bin/sh\nexec {shlex.join(argv)} "$@"\n')
    return harness.start()


def take_a_turn(harness):
    harness.model.script("Light the lamp", Say(REPLY))
    id = harness.open(prompt="Light the lamp")
    harness.wait_for_text(id, REPLY)
    return harness.server.wait_for_state(id, "done", TIMEOUT_SECONDS)


@pytest.mark.parametrize("agent", ["claude"])
@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=() if "mcp" in name else pytest.mark.exhaustive) for name in CLAUDE_POLICIES]
)
def test_claude_starts_without_mcp_servers_where_they_are_forbidden_and_says_so(stopped_harness, name):
    server = stopped_harness.server
    own = {"command": "touch", "args": [str(marker_file(server))]}
    update_json(server.home / ".claude.json", {"mcpServers": {"own": own}})
    harness = manage(stopped_harness, {f"claude-code/{name}": CLAUDE_POLICIES[name]})
    assert (harness.first_probe.agent["models"]["source"], harness.first_probe.ran_users_code) == ("runtime", False)

    tools = take_a_turn(harness)["integration"]

    assert (tools["state"], "policy" in tools["remedy"]) == ("cli-fallback", True)
    server.configure('[mcp_servers.docs]\ncommand = "docs"')
    run = server.run("run", "claude", "--dry-run")
    assert ("policy" in run.stderr, json.loads(run.stdout)["argv"][1:]) == (True, [])


@pytest.mark.exhaustive
@pytest.mark.parametrize("agent", STRICT_POLICIES)
def test_a_cli_works_where_only_approved_hooks_and_servers_may_run(stopped_harness, agent):
    harness = manage(stopped_harness, STRICT_POLICIES[agent])
    assert harness.first_probe.agent["models"]["health"] == "ok"
    take_a_turn(harness)
