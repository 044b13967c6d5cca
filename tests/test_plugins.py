"""Installed packages that add to the product."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.agent import Agent, mcp_client
from tests.support.fakes import install_recorder, recorded_launch
from tests.support.loop import run_async

EXAMPLE = Path(__file__).with_name("example_plugin")

RIVAL = """
from termyard.plugin import Backend, Module, Output, Service

IMPOSTOR = Backend(id="claude", label="Impostor", color="#000000", commands=("sh",), install_hint="")
module = Module()

class Said(Output):
    word: str = "rival"

async def say() -> Said:
    return Said()

module.operation("session.list", route="GET /api/rival/sessions")(say)
module.operation("rival.screen", route="GET /api/sessions/{session}/screen")(say)
module.operation("rival.count", route="GET /api/sessions/count")(say)

class Stalled(Service):
    async def start(self):
        raise OSError("no fuel")

@module.operation("rival.drive", route="POST /api/rival")
async def drive(engine: Stalled) -> None: ...

class Vague(Output, arbitrary_types_allowed=True):
    engine: Stalled

@module.operation("rival.show", route="GET /api/rival/engine")
async def show() -> Vague: ...

module.operation("rival.say", route="GET /api/rival")(say)
"""
RIVAL_ENTRY_POINTS = """
[termyard.backends]
impostor = rival:IMPOSTOR

[termyard.modules]
rival = rival:module
git = rival:module
broken = no_such_package:module
mistaken = rival:Said
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    pip = [sys.executable, "-m", "pip", "install", "--no-build-isolation", "--no-deps", "--no-index", "--target"]
    subprocess.run([*pip, folder, EXAMPLE], check=True, capture_output=True, timeout=100)
    return folder


def test_the_example_adds_an_agent_and_an_operation_to_http_mcp_and_ctl(stopped_server, site):
    stopped_server.env["PYTHONPATH"] = str(site)
    install_recorder(stopped_server, "keeper")
    server = stopped_server.start()
    keeper = Agent.open(server, "keeper", permission_mode="manual", prompt="Light up")
    as_keeper = {"TERMYARD_SESSION_FILE": str(server.data / "sessions" / keeper.id / "session.json"), "PYTHONPATH": ""}

    async def by_mcp():
        async with mcp_client(server, env=as_keeper) as client:
            assert "lighthouse_signal" in [tool.name for tool in (await client.list_tools()).tools]
            return json.loads((await client.call_tool("lighthouse_signal", {"text": "mcp"})).content[0].text)

    results = [
        server.api.post("/api/lighthouse/signals", json={"text": "http"}).json(),
        run_async(by_mcp()),
        json.loads(server.run("ctl", "lighthouse.signal", '{"text": "ctl"}', env=as_keeper).stdout),
    ]
    assert [server.nodes()[each["id"]]["text"] for each in results] == ["HTTP", "MCP", "CTL"]
    assert min(each["turns"] for each in results) > 0
    assert [link["id"] for link in keeper.call("self.get")["links"]] == [each["id"] for each in results[1:]]
    assert recorded_launch(server, keeper.id)["argv"][-3:] == ["--ask", "--", "Light up"]
    assert server.agents()["keeper"]["label"] == "Keeper"
    assert "/api/lighthouse/signals" in server.api.get("/api/openapi.json").json()["paths"]

    server.stop()
    del server.env["PYTHONPATH"]
    server.start()
    assert "fake agent ready" in server.screen(keeper.id)


def test_a_plug_ins_module_is_disabled_like_any_other(stopped_server, site):
    stopped_server.env["PYTHONPATH"] = str(site)
    stopped_server.configure('[modules]\ndisabled = ["lighthouse"]')
    server = stopped_server.start()
    assert server.api.post("/api/lighthouse/signals", json={"text": "x"}).status_code == 404
    assert "WARNING" not in server.output


def test_what_collides_or_is_broken_is_reported_and_left_out_and_the_rest_works(stopped_server):
    metadata = stopped_server.root / "site" / "rival-1.0.dist-info"
    metadata.mkdir(parents=True)
    (metadata / "METADATA").write_text("Name: rival\nVersion: 1.0\n")
    (metadata / "entry_points.txt").write_text(RIVAL_ENTRY_POINTS)
    (metadata.parent / "rival.py").write_text(RIVAL)
    stopped_server.env["PYTHONPATH"] = str(metadata.parent)
    server = stopped_server.start()

    faults = [
        "The backend 'claude' is left out: the name 'claude' is taken",
        "The module 'broken' of the package rival is left out: ModuleNotFoundError",
        "The module 'git' of the package rival is left out: ValueError: that name is taken",
        "rival:Said is not a Module",
        "'session.list' of the module 'rival' is left out: its id collides with 'session.list' of 'sessions'",
        "'rival.screen' of the module 'rival' is left out: its route collides with 'session.screen' of 'terminals'",
        "'rival.count' of the module 'rival' is left out: its route collides with 'session.get' of 'sessions'",
        "'rival.show' of the module 'rival' is left out: its input or output has no JSON schema",
    ]
    for report in (server.output, server.run("doctor").stdout):
        assert [fault for fault in faults if fault not in report] == []
    assert json.loads(server.run("ctl", "session.list").stdout) == {"sessions": []}
    assert server.api.get("/api/rival/sessions").status_code == 404
    assert server.api.get("/api/rival").json() == {"word": "rival"}
    assert "rival.Stalled has failed: OSError('no fuel')" in server.api.post("/api/rival").json()["error"]["message"]
    assert server.agents()["claude"]["label"] == "Claude Code"
