"""Installed packages that add to the product."""

import json

import httpx
import pytest

from tests.support.agent import Agent, mcp_client
from tests.support.fakes import install_recorder, recorded_launch, run_python
from tests.support.loop import run_async
from tests.support.plugins import install_example, install_source
from tests.support.tab import Tab
from tests.support.wait import wait_until

EXTRAS = """
from typing import Literal
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from termyard.plugin import *

class Shout(TabMessage):
    type: Literal["shout"]
    text: str

class Echo(Output):
    type: Literal["echo"] = "echo"
    text: str

class SessionTitle(Row):
    title: str

class Titles:
    def __init__(self, database: Database) -> None:
        self.table = database.table(SessionTitle)

    @on(SessionOpened)
    async def save(self, event):
        await self.table.save(event.session.id, SessionTitle(title=event.session.title))

module = Module(tables={"sessions": SessionTitle}, node_kinds=[NodeKind("clock", 200, 100)], messages=[Echo])

@module.socket_message(for_agents=False, machine=THIS_MACHINE)
def shout(tab: Tab, message: Shout) -> None:
    tab.send_message(Echo(text=message.text[0].upper() + message.text[1:].upper()))

class Job(Output):
    id: str

class JobsMessage(Output):
    type: Literal["jobs"] = "jobs"
    jobs: list[Job]

class Jobs(Output):
    jobs: list[Job]
    warnings: list[str]

@module.hello("jobs", replaced=JobsMessage)
def broken_list() -> list[Job]:
    return [None]

@module.operation("job.list", route="GET /api/jobs", for_agents=False, machine=LastKnown(broken_list))
async def list_jobs() -> Jobs:
    return Jobs(jobs=[], warnings=["once"])

@module.route("GET /api/extras/titles.txt")
async def titles(titles: Titles, request: Request) -> Response:
    return PlainTextResponse(request.query_params["by"].join(row.title for row in (await titles.table.load()).values()))
"""
SLOW_TURN = r"""
import os, pathlib, signal, time
os.write(1, b"\x1b]7501;state=working\a")
while not (pathlib.Path.home() / "go").exists():
    time.sleep(0.05)
os.write(1, b"\x1b]7501;state=done\a")
(pathlib.Path.home() / "ended").touch()
signal.pause()
"""
RIVAL = """
from termyard.plugin import Backend, Module, NodeKind, Output, Service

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
notes = Module(node_kinds=[NodeKind("note", 1, 1)])
untyped = Module(messages=[Said])
"""
RIVAL_ENTRY_POINTS = """
[termyard.backends]
impostor = rival:IMPOSTOR

[termyard.modules]
rival = rival:module
git = rival:module
broken = no_such_package:module
notes = rival:notes
untyped = rival:untyped
mistaken = rival:Said
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    return install_example(tmp_path_factory.mktemp("site"))


def finish_turn(agent):
    agent.report("working")
    agent.report("done")


def test_the_example_adds_an_agent_and_an_operation_to_http_mcp_and_ctl(stopped_server, site):
    stopped_server.env["PYTHONPATH"] = str(site)
    install_recorder(stopped_server, "sample")
    server = stopped_server.start()
    agent = Agent.open(server, "sample", permission_mode="manual", prompt="Begin")
    as_agent = {"TERMYARD_SESSION_FILE": str(server.data / "sessions" / agent.id / "session.json"), "PYTHONPATH": ""}
    input = {"session": agent.id}
    finish_turn(agent)

    async def by_mcp():
        async with mcp_client(server, env=as_agent) as client:
            tools = [tool.name for tool in (await client.list_tools()).tools]
            assert [name for name in tools if name.startswith("turns_")] == ["turns_note"]
            return json.loads((await client.call_tool("turns_note", input)).content[0].text)

    results = [
        server.api.post("/api/turns/notes", json=input).json(),
        run_async(by_mcp()),
        json.loads(server.run("ctl", "turns.note", json.dumps(input), env=as_agent).stdout),
    ]
    assert [server.nodes()[each["id"]]["text"] for each in results] == ["Turns: 1"] * 3
    assert [link["id"] for link in agent.call("self.get")["links"]] == [each["id"] for each in results[1:]]
    assert agent.refusal("turns.note", session=server.open("shell")["id"]) == (403, "not_linked")
    assert recorded_launch(server, agent.id)["argv"][-3:] == ["--ask", "--", "Begin"]
    assert server.agents()["sample"]["label"] == "Sample"
    assert "/api/turns/notes" in server.api.get("/api/openapi.json").json()["paths"]

    server.stop()
    del server.env["PYTHONPATH"]
    server.start()
    assert "fake agent ready" in server.screen(agent.id)


def test_the_example_counts_turns_tells_tabs_and_keeps_the_counts_through_a_crash(stopped_server, site):
    stopped_server.env["PYTHONPATH"] = str(site)
    server = stopped_server.start()
    agent = Agent.open(server, "shell")
    with Tab(server) as tab:
        assert tab.hello["counts"] == []
        finish_turn(agent)
        finish_turn(agent)
        tab.wait_for("turn_counts", counts=[{"id": agent.id, "turns": 2}])

    server.kill()
    with Tab(server.start()) as tab:
        assert tab.hello["counts"] == [{"id": agent.id, "turns": 2}]
    server.clear_canvas()
    assert server.api.get("/api/turns").json() == {"counts": []}


def test_a_plug_ins_module_is_disabled_like_any_other(stopped_server, site):
    stopped_server.env["PYTHONPATH"] = str(site)
    stopped_server.configure('[modules]\ndisabled = ["turns"]')
    server = stopped_server.start()
    assert server.api.get("/api/turns").status_code == 404
    assert "WARNING" not in server.output


def test_a_plug_in_adds_a_node_kind_a_socket_message_a_route_and_a_table_with_a_name_that_is_taken(stopped_server):
    server = install_source(stopped_server, "extras", EXTRAS, "[termyard.modules]\ninbox = extras:module").start()
    sessions = [server.open("shell", title=title)["id"] for title in ("One", "Two")]

    node = server.api.post("/api/canvas/nodes", json={"kind": "clock"}).json()
    assert (node["kind"], node["width"], node["height"]) == ("clock", 200, 100)
    assert "note, group, clock" in server.api.post("/api/canvas/nodes", json={"kind": "diff"}).text
    with Tab(server) as tab:
        assert tab.hello["jobs"] == []
        tab.send("shout", text="")
        tab.wait_for("error", code="internal")
        tab.send("shout", text="hello")
        tab.wait_for("echo", text="HELLO")
    assert server.api.get("/api/jobs").json() == {"jobs": [], "warnings": ["once"]}
    path = "/api/extras/titles.txt?by=/"
    wait_until(lambda: server.api.get(path).text == "One/Two")
    assert httpx.get(server.url + path, trust_env=False).status_code == 401
    assert server.api.get(path, headers=Agent(server, sessions[0]).headers).status_code == 403

    server.stop()
    assert "IndexError" in server.output
    (server.root / "server.log").unlink()  # The fixture would fail on the traceback that is expected here.
    assert [each["id"] for each in server.start().api.get("/api/sessions").json()["sessions"]] == sessions


def test_what_collides_or_is_broken_is_reported_and_left_out_and_the_rest_works(stopped_server):
    server = install_source(stopped_server, "rival", RIVAL, RIVAL_ENTRY_POINTS).start()

    faults = [
        "The backend 'claude' is left out: the name 'claude' is taken",
        "The module 'broken' of the package rival is left out: ModuleNotFoundError",
        "The module 'git' of the package rival is left out: ValueError: that name is taken",
        "The module 'notes' is left out: the node kind 'note' is taken",
        "The module 'untyped' is left out: Said needs a `type` field",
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


def test_the_example_counts_a_turn_that_ended_while_no_server_ran(stopped_server, site):
    stopped_server.env["PYTHONPATH"] = str(site)
    server = stopped_server.start()
    id = run_python(server, SLOW_TURN)
    server.wait_for_state(id, "working")

    server.stop()
    (server.home / "go").touch()
    wait_until((server.home / "ended").exists)
    server.start().wait_for_state(id, "done")
    assert server.api.get("/api/turns").json()["counts"] == [{"id": id, "turns": 1}]
