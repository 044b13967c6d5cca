"""Real CLIs with Termyard's tools and the config file's MCP servers, and no browser."""

import json
import re
import sys

import pytest

from tests.agents.clis import CLIS
from tests.agents.harness import REPLY, TIMEOUT_SECONDS
from tests.agents.install import write
from tests.agents.model_steps import Call, Say
from tests.agents.user_files import project
from tests.support.agent import Agent
from tests.support.wait import wait_until

WITH_MCP = [cli.id for cli in CLIS.values() if cli.mcp_tool]
VERDICT = "The wick is too long."
DOCS_SERVER = """
import os, pathlib, sys
from mcp.server.mcpserver import MCPServer

pathlib.Path(sys.argv[1]).write_text(os.environ.get("DOCS_KEY", ""))
server = MCPServer("docs")
server.tool(name="look_up", description="Look it up.")(lambda: "Found.")
server.run()
"""


def tool(harness, name, input):
    return Call(harness.cli.mcp_tool.format(server="termyard", tool=name), input)


def child_in(results):
    return re.search(r"id\W+([0-9a-f]{12})\b", results[0])[1]


def docs_server(server, name):
    """Writes an MCP server. Returns its argv, and the file to which it writes its `DOCS_KEY` at start-up."""
    write(program := server.root / "docs_server.py", DOCS_SERVER)
    return [sys.executable, str(program), str(server.root / name)], server.root / name


def configure_docs(server):
    (command, *args), started = docs_server(server, "docs started")
    earlier = server.config.read_text() if server.config.exists() else ""
    server.configure(f'{earlier}\n[mcp_servers.docs]\ncommand = {command!r}\nargs = {args}\nenv.DOCS_KEY = "it\'s $1"')
    return lambda: started.exists() and started.read_text() == "it's $1"


@pytest.mark.parametrize("agent", ["claude", "codex", "copilot"])
def test_an_agent_starts_a_second_agent_waits_for_it_reads_its_reply_and_leaves_a_note(harness, agent):
    last = Say(REPLY)
    harness.model.script("Inspect the lamp", Say(VERDICT))
    harness.model.script(
        "Get a second opinion",
        tool(harness, "session_open", {"agent": agent, "cwd": ".", "prompt": "Inspect the lamp"}),
        tool(harness, "session_wait", lambda results: {"ids": [child_in(results)], "timeout": TIMEOUT_SECONDS}),
        tool(harness, "session_transcript", lambda results: {"id": child_in(results), "kind": "message", "limit": 1}),
        tool(harness, "canvas_add", {"kind": "note", "text": "Trim it"}),
        last,
    )
    parent = harness.open(prompt="Get a second opinion", permission_mode="manual")

    request = wait_until(
        lambda: harness.model.request_for(last), 2 * TIMEOUT_SECONDS, lambda: harness.server.screen(parent)
    )
    _, waited, transcript, _ = request.results
    assert re.search(r"finished\W+true", waited)
    assert VERDICT in transcript
    child = harness.server.session(child_in(request.results))
    assert (child["opened_by"], child["permission_mode"], child["status"]["state"]) == (parent, "manual", "done")
    assert "Trim it" in [node["text"] for node in harness.server.nodes().values()]
    assert harness.server.wait_for_state(parent, "done")["integration"]["state"] == "connected"
    harness.server.clear_canvas()


@pytest.mark.core
@pytest.mark.parametrize("agent", WITH_MCP)
def test_an_agent_connects_and_starts_the_configured_mcp_server_with_its_settings_untouched(stopped_harness, agent):
    server, has_started = stopped_harness.server, configure_docs(stopped_harness.server)
    if agent == "gemini":
        assert server.run("integrate", agent).returncode == 0
    harness = stopped_harness.start()
    id = harness.open(**({"permission_mode": "bypass"} if agent == "gemini" else {}))  # Only Gemini asks first.
    Agent(server, id).wait_for_integration("connected", TIMEOUT_SECONDS)
    wait_until(has_started)
    assert harness.model.requests == []

    harness.model.script("Who are you?", tool(harness, "self_get", {}), last := Say(REPLY))
    harness.wait_for_text(id, harness.cli.ready)
    server.api.post(f"/api/sessions/{id}/prompt", json={"text": "Who are you?"}).raise_for_status()
    request = wait_until(lambda: harness.model.request_for(last), TIMEOUT_SECONDS, lambda: server.screen(id))
    assert id in request.results[0]
    assert set(harness.changed_settings()) <= {server.config}


@pytest.mark.parametrize("agent", WITH_MCP)
def test_termyard_run_adds_the_configured_mcp_server_to_the_clis_own(stopped_harness, agent):
    server, has_started = stopped_harness.server, configure_docs(stopped_harness.server)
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
    harness = stopped_harness.start()

    shell = server.open_shell(cwd=str(project(server)))["id"]
    server.type(shell, f"{server.command} run {agent} --data-dir {server.data}\r")
    wait_until(lambda: has_started() and own_started.exists(), TIMEOUT_SECONDS, lambda: server.screen(shell))
    assert harness.model.requests == []


@pytest.mark.parametrize("agent", ["gemini"])
def test_an_integrated_gemini_started_by_hand_has_none_of_our_tools_and_shows_no_error(stopped_harness, agent):
    server, has_started = stopped_harness.server, configure_docs(stopped_harness.server)
    assert server.run("integrate", agent).returncode == 0
    harness = stopped_harness.start()
    shell = server.open_shell(cwd=str(project(server)))["id"]
    server.type(shell, "gemini\r")

    assert "session_open" not in harness.turn(shell, "Light the lamp").text
    server.api.post(f"/api/sessions/{shell}/prompt", json={"text": "/mcp list"}).raise_for_status()
    harness.wait_for_text(shell, "Ready (1 resource)")
    assert "MCP issues" not in server.screen(shell, scrollback=True)
    assert not has_started()


@pytest.mark.parametrize("agent", ["gemini", "grok", "kimi"])
def test_without_mcp_the_agent_is_told_of_ctl_and_can_call_it(harness, agent):
    shell_call = harness.cli.controls.permission.call('"$TERMYARD_CTL" guide.read')
    harness.model.script("Read the guide", shell_call, last := Say(REPLY))
    id = harness.open(prompt="Read the guide", permission_mode="bypass")

    request = wait_until(lambda: harness.model.request_for(last), TIMEOUT_SECONDS, lambda: harness.server.screen(id))
    assert any('"$TERMYARD_CTL" guide.read' in text for role, text in request.messages if role in ("system", "user"))
    assert "self.get" in request.results[0]
    assert harness.server.session(id)["integration"]["state"] == "connected"
