"""`termyard mcp` through the official client, and `termyard ctl` as an agent uses it."""

import asyncio
import json
import subprocess
from subprocess import PIPE

import pytest
from mcp import MCPError

from tests.support.agent import Agent, install_idle_claude, mcp_client
from tests.support.git import Repository
from tests.support.loop import run_async


@pytest.fixture
def agent(stopped_server):
    (stopped_server.bin / "openclaude").symlink_to(install_idle_claude(stopped_server).path)
    repository = Repository.create(stopped_server.home / "shop")
    return Agent.open(stopped_server.start(), cwd=str(repository.path))


def session_file(agent):
    return str(agent.server.data / "sessions" / agent.id / "session.json")


def read(result):
    return json.loads(result.content[0].text)


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_the_official_client_lists_and_calls_every_tool(agent, mode):
    server, called = agent.server, set()

    async def work(client):
        async def call(tool, /, **input):
            result = await client.call_tool(tool, input)
            assert not result.is_error, result
            called.add(tool)
            return read(result)

        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        assert agent.session["integration"]["state"] == "connected"
        assert (await call("self_get"))["session"] == agent.id
        assert "session.wait" in (await call("guide_read", name="agents"))["text"]

        child = (await call("session_open", agent="openclaude", cwd=".", title="Review"))["id"]
        server.wait_for_text(child, "ready")
        server.hook(child, {"state": "idle"})
        await call("session_prompt", id=child, text="Grüß dich")
        server.hook(child, {"state": "done"})
        assert (await call("session_wait", ids=[child]))["sessions"][0]["finished"]
        assert (await call("session_get", id=child))["title"] == "Review"
        assert "Grüß dich" in (await call("session_screen", id=child))["text"]
        assert (await call("session_transcript", id=child))["entries"] == []

        note = (await call("canvas_add", kind="note", text="Draft"))["id"]
        await call("canvas_write", id=note, text="Final")
        await call("canvas_arrange", nodes=[{"id": note, "x": -900}])
        assert {key: (await call("canvas_read", id=note))[key] for key in ("text", "x")} == {"text": "Final", "x": -900}
        diff = (await call("diff_open", session=agent.id))["id"]
        tree = (await call("worktree_open", agent="shell", cwd=".", worktree={"branch": "side"}))["id"]

        refusal = await client.call_tool("session_prompt", {"id": tree, "text": "ls"})
        assert (refusal.is_error, read(refusal)["error"]["code"]) == (True, "consent_pending")
        agent.answer(consent := agent.session["status"]["request"]["id"], "deny")
        assert (await call("consent_wait", id=consent))["verdict"] == "denied"

        await call("session_close", id=child)
        await call("canvas_close", ids=[note, diff, tree])
        assert [node["id"] for node in (await call("canvas_overview"))["nodes"]] == [agent.id]
        await call("status_report", state="waiting", message="Ship it?")
        assert agent.session["status"]["request"]["summary"] == "Ship it?"
        return tools

    async def connect():
        async with mcp_client(server, env={"TERMYARD_SESSION_FILE": session_file(agent)}, mode=mode) as client:
            return await work(client)

    tools = run_async(connect())
    assert called == tools.keys()
    assert tools["session_open"].input_schema["required"] == ["agent", "cwd"]
    assert [tools[name].annotations.read_only_hint for name in ("session_wait", "session_close")] == [True, False]


def test_a_client_can_fall_back_to_the_older_handshake(agent):
    version, about = "io.modelcontextprotocol/protocolVersion", {"name": "impatient", "version": "1"}
    envelope = {version: "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}}
    requests = {
        "server/discover": {"_meta": envelope},
        "initialize": {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": about},
        "tools/list": {},
    }
    command = [agent.server.command, "mcp", "--session-file", session_file(agent)]
    with subprocess.Popen(command, env=agent.server.env, stdin=PIPE, stdout=PIPE, text=True) as relay:
        for method, params in requests.items():
            print(json.dumps({"jsonrpc": "2.0", "id": method, "method": method, "params": params}), file=relay.stdin)
        relay.stdin.flush()
        listing = next(reply for reply in map(json.loads, relay.stdout) if reply["id"] == "tools/list")

    assert "self_get" in [tool["name"] for tool in listing["result"]["tools"]]
    assert relay.returncode == 0


def test_bad_input_returns_its_cause_and_a_wait_survives_a_restart(agent):
    server, child = agent.server, agent.child()

    def restart_and_finish():
        server.kill()
        server.start()
        child.report("done")

    async def work():
        async with mcp_client(server, "--session-file", session_file(agent)) as client:
            await client.list_tools()
            waiting = asyncio.create_task(client.call_tool("session_wait", {"ids": [child.id]}))
            refusals = [await client.call_tool(name, {"idd": "x"}) for name in ("session_get", "session_answer")]
            await asyncio.to_thread(restart_and_finish)
            return refusals, await waiting

    (misspelt, unknown), waited = run_async(work())
    assert (misspelt.is_error, "idd" in misspelt.content[0].text) == (True, True)
    assert "There is no tool 'session_answer'" in unknown.content[0].text
    assert read(waited)["sessions"][0]["state"] == "done"


def test_outside_a_session_it_acts_as_the_user_and_says_when_there_is_no_server(agent):
    async def work():
        async with mcp_client(agent.server, "--data-dir", str(agent.server.data)) as client:
            assert read(await client.call_tool("session_get", {"id": agent.id}))["id"] == agent.id
            assert "Only a session" in (await client.call_tool("status_report", {"state": "done"})).content[0].text
            agent.server.stop()
            with pytest.raises(MCPError, match="No server is running"):
                await client.list_tools()

    run_async(work())


def test_ctl_lists_and_explains_the_operations_for_agents(agent):
    def ctl(*args):
        return json.loads(agent.server.run("ctl", *args, env={"TERMYARD_SESSION_FILE": session_file(agent)}).stdout)

    tools = agent.server.api.get("/mcp/tools").json()["tools"]
    assert {id.replace(".", "_") for id in ctl()} == {tool["name"] for tool in tools}
    explained = ctl("worktree.open", "--explain")
    assert explained["required"] == ["agent", "cwd", "worktree"]
    assert "branch" in explained["properties"]["worktree"]["properties"]
    assert ctl("guide_read")["name"] == "overview"
    assert ctl("session.list")["error"]["code"] == "forbidden"
