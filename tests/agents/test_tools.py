"""Real CLIs with Termyard's tools and the config file's MCP servers, and no browser."""

import json
import re
import sys

import pytest

from tests.agents.clis import CLIS
from tests.agents.install import write
from tests.agents.rig import PATIENCE_SECONDS, REPLY
from tests.agents.steps import Call, Say
from tests.agents.user_files import project
from tests.support.agent import Agent
from tests.support.wait import wait_until

VERDICT = "The wick is too long."
DOCS_SERVER = """
import os, pathlib, sys
from mcp.server.mcpserver import MCPServer

pathlib.Path(sys.argv[1]).write_text(os.environ.get("DOCS_KEY", ""))
server = MCPServer("docs")
server.tool(name="look_up", description="Look it up.")(lambda: "Found.")
server.run()
"""


def tool(rig, name, input):
    return Call(rig.cli.mcp_tool.format(server="termyard", tool=name), input)


def child_in(results):
    return re.search(r"id\W+([0-9a-f]{12})\b", results[0])[1]


def docs_server(server, name):
    """Its argv, and the file to which it writes its `DOCS_KEY` as it starts."""
    write(program := server.root / "docs_server.py", DOCS_SERVER)
    return [sys.executable, str(program), str(server.root / name)], server.root / name


def configure_docs(server):
    (command, *args), started = docs_server(server, "docs started")
    earlier = server.config.read_text() if server.config.exists() else ""
    server.configure(f'{earlier}\n[mcp_servers.docs]\ncommand = {command!r}\nargs = {args}\nenv.DOCS_KEY = "it\'s $1"')
    return lambda: started.exists() and started.read_text() == "it's $1"


@pytest.mark.parametrize("agent", ["claude", "codex", "copilot"])
def test_it_starts_a_second_agent_waits_for_it_reads_its_reply_and_leaves_a_note(rig, agent):
    last = Say(REPLY)
    rig.model.script("Inspect the lamp", Say(VERDICT))
    rig.model.script(
        "Get a second opinion",
        tool(rig, "session_open", {"agent": agent, "cwd": ".", "prompt": "Inspect the lamp"}),
        tool(rig, "session_wait", lambda results: {"ids": [child_in(results)], "timeout": PATIENCE_SECONDS}),
        tool(rig, "session_transcript", lambda results: {"id": child_in(results), "kind": "message", "limit": 1}),
        tool(rig, "canvas_add", {"kind": "note", "text": "Trim it"}),
        last,
    )
    parent = rig.open(prompt="Get a second opinion", permission_mode="manual")

    request = wait_until(lambda: rig.model.request_for(last), 2 * PATIENCE_SECONDS, lambda: rig.server.screen(parent))
    _, waited, transcript, _ = request.results
    assert re.search(r"finished\W+true", waited)
    assert VERDICT in transcript
    child = rig.server.session(child_in(request.results))
    assert (child["opened_by"], child["permission_mode"], child["status"]["state"]) == (parent, "manual", "done")
    assert "Trim it" in [node["text"] for node in rig.server.nodes().values()]
    assert rig.server.wait_for_state(parent, "done")["integration"]["state"] == "connected"
    rig.server.clear_canvas()


@pytest.mark.core
@pytest.mark.parametrize("agent", CLIS)
def test_it_connects_and_starts_the_config_files_server_with_its_settings_untouched(stopped_rig, agent):
    server, has_started = stopped_rig.server, configure_docs(stopped_rig.server)
    if agent == "gemini":
        assert server.run("integrate", agent).returncode == 0
    rig = stopped_rig.start()
    id = rig.open(**({"permission_mode": "bypass"} if agent == "gemini" else {}))  # It alone asks before our tools.
    Agent(server, id).wait_for_integration("connected", PATIENCE_SECONDS)
    wait_until(has_started)
    assert rig.model.requests == []

    rig.model.script("Who are you?", tool(rig, "self_get", {}), last := Say(REPLY))
    rig.wait_for_text(id, rig.cli.ready)
    server.api.post(f"/api/sessions/{id}/prompt", json={"text": "Who are you?"}).raise_for_status()
    request = wait_until(lambda: rig.model.request_for(last), PATIENCE_SECONDS, lambda: server.screen(id))
    assert id in request.results[0]
    assert set(rig.changed_settings()) <= {server.config}


@pytest.mark.parametrize("agent", CLIS)
def test_under_run_it_gets_the_config_files_server_beside_its_own(stopped_rig, agent):
    server, has_started = stopped_rig.server, configure_docs(stopped_rig.server)
    (command, *args), own_started = docs_server(server, "own started")
    entry = {"command": command, "args": args}
    own_files = {
        "claude": (server.home / ".claude.json", {"mcpServers": {"mine": entry}}),
        "copilot": (server.home / ".copilot/mcp-config.json", {"mcpServers": {"mine": entry | {"tools": ["*"]}}}),
        "opencode": (
            project(server) / "opencode.json",
            {"mcp": {"mine": {"type": "local", "command": [command, *args]}}},
        ),
        "pi": (server.home / ".pi/agent/mcp.json", {"mcpServers": {"mine": entry}}),
        "gemini": (server.home / ".gemini/settings.json", {"mcpServers": {"mine": entry}}),
    }
    if agent == "codex":
        config = server.home / ".codex/config.toml"
        write(config, f"{config.read_text()}\n[mcp_servers.mine]\ncommand = {command!r}\nargs = {args}")
    else:
        path, addition = own_files[agent]
        write(path, (json.loads(path.read_text()) if path.exists() else {}) | addition)
    if agent == "gemini":
        assert server.run("integrate", agent).returncode == 0
    rig = stopped_rig.start()

    shell = server.open_shell(cwd=str(project(server)))["id"]
    server.type(shell, f"{server.command} run {agent} --data-dir {server.data}\r")
    wait_until(lambda: has_started() and own_started.exists(), PATIENCE_SECONDS, lambda: server.screen(shell))
    assert rig.model.requests == []


@pytest.mark.parametrize("agent", ["gemini"])
def test_an_integrated_gemini_that_is_started_by_hand_has_no_tool_of_ours_and_no_complaint(stopped_rig, agent):
    server, has_started = stopped_rig.server, configure_docs(stopped_rig.server)
    assert server.run("integrate", agent).returncode == 0
    rig = stopped_rig.start()
    shell = server.open_shell(cwd=str(project(server)))["id"]
    server.type(shell, "gemini\r")

    assert "session_open" not in rig.turn(shell, "Light the lamp").text
    server.api.post(f"/api/sessions/{shell}/prompt", json={"text": "/mcp list"}).raise_for_status()
    rig.wait_for_text(shell, "Ready (1 resource)")
    assert "MCP issues" not in server.screen(shell, scrollback=True)
    assert not has_started()


@pytest.mark.parametrize("agent", ["gemini"])
def test_without_mcp_it_is_told_of_ctl_in_its_first_prompt_and_can_call_it(rig, agent):
    shell_call = rig.cli.controls.permission.call('"$TERMYARD_CTL" guide.read')
    rig.model.script("Read the guide", shell_call, last := Say(REPLY))
    id = rig.open(prompt="Read the guide", permission_mode="bypass")

    request = wait_until(lambda: rig.model.request_for(last), PATIENCE_SECONDS, lambda: rig.server.screen(id))
    assert request.has_prompt('"$TERMYARD_CTL" guide.read')
    assert "self.get" in request.results[0]
    assert rig.server.session(id)["integration"]["state"] == "connected"
