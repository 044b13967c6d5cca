"""The hook client, run as Claude Code runs it. It must never block or fail an agent."""

import json
import subprocess
from pathlib import Path

import psutil
import pytest

from termyard.launch import hook_client
from tests.support.fakes import install_recorder, recorded_launch

STOP = {"hook_event_name": "Stop", "last_assistant_message": "All done."}


class Agent:
    def __init__(self, server, **choices):
        install_recorder(server)
        self.id = server.open("claude", **choices)["id"]
        launch = recorded_launch(server, self.id)
        settings = json.loads(Path(launch["argv"][launch["argv"].index("--settings") + 1]).read_text())
        self.command = settings["hooks"]["Stop"][0]["hooks"][0]["command"]
        self.env = {"TERMYARD_SESSION_FILE": launch["env"]["TERMYARD_SESSION_FILE"], "PATH": "/nowhere"}
        self.spool = server.data / "sessions" / self.id / "spool"

    def fire(self, payload):
        text = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
        run = subprocess.run(["/bin/sh", "-c", self.command], input=text, env=self.env, capture_output=True, timeout=30)
        assert (run.returncode, run.stdout, run.stderr) == (0, b"", b"")


@pytest.fixture
def server(stopped_server):
    stopped_server.data = stopped_server.root / "it's my dätä $HOME"
    return stopped_server.start()


@pytest.fixture
def agent(server):
    return Agent(server)


def test_a_huge_payload_still_reports(server, agent):
    call = {"tool_name": "Write", "tool_input": {"file_path": "/big.txt", "content": "\ud83d" + "x" * 5_000_000}}
    agent.fire({"hook_event_name": "PermissionRequest", **call})
    assert server.wait_for_state(agent.id, "blocked")["status"]["request"]["summary"] == "Write: /big.txt"
    agent.fire({"hook_event_name": "PostToolUse", **call})
    server.wait_for_state(agent.id, "working")


def test_events_wait_in_order_for_a_stopped_server(server, agent):
    socket = server.session_file(agent.id)["socket"]
    server.stop()
    agent.fire({"hook_event_name": "UserPromptSubmit"})
    agent.fire(STOP)
    server.port = 0
    server.start()

    assert server.session(agent.id)["status"]["reason"] == "All done."
    assert list(agent.spool.iterdir()) == []
    assert server.session_file(agent.id)["hook_url"] == f"{server.url}/hooks/{agent.id}"
    assert server.session_file(agent.id)["socket"] == socket


def test_it_does_not_wait_for_a_hung_server_and_the_event_is_not_lost(server, agent):
    process = psutil.Process(server.process.pid)
    process.suspend()
    agent.fire(STOP | {"padding": "x" * 5_000_000})
    assert len(list(agent.spool.iterdir())) == 1
    process.resume()
    server.wait_for_state(agent.id, "done")


def test_the_spool_keeps_the_newest_events(tmp_path):
    for number in range(hook_client.MAX_SPOOLED_EVENTS + 5):
        hook_client.spool(str(tmp_path), {"time": 1e9 + number, "id": number}, b"{}")
    kept = [json.loads(path.read_text())["id"] for path in sorted(tmp_path.iterdir())]
    assert kept == list(range(5, hook_client.MAX_SPOOLED_EVENTS + 5))


def test_it_is_silent_about_bad_input_and_a_closed_session(server, agent):
    for payload in (b"", b"not json", b"[1]", b"\xff"):
        agent.fire(payload)
    assert server.session(agent.id)["status"]["state"] == "unknown"
    server.api.delete(f"/api/sessions/{agent.id}")
    agent.fire(STOP)


def test_it_imports_nothing_of_the_server(server, agent):
    script = server.data / "bin" / "hook.py"
    python = psutil.Process(server.process.pid).exe()
    argv = [python, "-I", "-S", "-X", "importtime", script, "claude"]
    imports = subprocess.run(argv, input=json.dumps(STOP), env=agent.env, capture_output=True, text=True).stderr

    assert "json" in imports
    assert "termyard" not in imports
    server.wait_for_state(agent.id, "done")


def test_the_command_is_the_same_for_every_launch_account_and_version(stopped_server, installation):
    def commands(account):
        id = server.open("codex", account=account("codex"))["id"]
        for_codex = [each for each in recorded_launch(server, id)["argv"] if each.startswith("hooks.")]
        assert any("trusted_hash" in each for each in for_codex)
        return Agent(server, account=account("claude")).command, for_codex

    def new_account(agent):
        return server.api.post("/api/accounts", json={"agent": agent, "label": "Work"}).json()["id"]

    server = stopped_server.start()
    install_recorder(server, "codex")
    before = commands(lambda _: "default")
    server.stop()
    upgraded = installation.parent.rename(server.root / "upgraded") / "termyard"
    with (upgraded / "launch" / "hook_client.py").open("a") as client:
        client.write("# Newer.\n")
    server.env["PYTHONPATH"] = str(upgraded.parent)
    server.port = 0
    server.start()

    assert commands(new_account) == before
    assert "# Newer." in (server.data / "bin" / "hook.py").read_text()
