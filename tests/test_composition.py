"""Disabling modules and transports, running headless, and which packages each command imports."""

import json
import re
import subprocess

import httpx
import psutil
import pytest
from websockets.exceptions import InvalidStatus

from termyard.profile import STANDARD
from tests.support.agent import Agent, install_idle_claude
from tests.support.fakes import recorded_launch
from tests.support.tab import Tab
from tests.support.wait import wait_until

OPTIONAL = [name for name, part in STANDARD.modules.items() if not part.is_core]
LIST_IMPORTS = {"PYTHONPROFILEIMPORTTIME": "1"}


def imports_in(output):
    return set(re.findall(r"^import time:.*\| +([\w.]+)$", output, re.MULTILINE))


def tools_of(server):
    return {tool["name"] for tool in server.api.get("/mcp/tools").json()["tools"]}


def verdicts_of(server):
    return {check["name"]: check["verdict"] for check in json.loads(server.run("doctor", "--json").stdout)["checks"]}


def test_disabling_a_module_removes_its_routes_tools_and_dependants(stopped_server):
    stopped_server.configure('[modules]\ndisabled = ["Git", "gti"]')
    server = stopped_server.start()

    assert [server.api.get(f"/api/{each}").status_code for each in ("checkouts", "diffs/x", "presets")] == [
        404,
        404,
        200,
    ]
    assert tools_of(server) & {"worktree_open", "diff_open", "session_open"} == {"session_open"}
    assert "worktree.list" not in server.run("ctl").stdout
    with Tab(server) as tab:
        assert set(STANDARD.modules) - set(tab.hello["modules"]) == {"git", "git.tasks", "diffs", "machines"}
    for report in (server.output, server.run("doctor").stdout):
        assert "'gti', which matches nothing" in report


def test_the_core_works_alone(stopped_server):
    stopped_server.configure(f"[modules]\ndisabled = {json.dumps(OPTIONAL)}")
    server = stopped_server.start()
    agent = Agent.open(server, "shell")
    child = agent.child("shell")
    child.report("done")
    assert agent.call("session.wait", ids=[child.id])["sessions"][0]["finished"]


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ('[modules]\ndisabled = ["sessions"]', "'sessions' is a core module"),
        ('[modules]\ndisabled = "git"', "modules.disabled"),
        ("[transports.mcp]\nenable = false", "transports.mcp.enable"),
    ],
)
def test_a_bad_switch_stops_the_start_with_its_cause(stopped_server, config, cause):
    stopped_server.configure(config)
    result = stopped_server.run("serve", "--port", "0")
    assert (result.returncode, cause in result.stderr, "Traceback" in result.stderr) == (2, True, False)


def test_without_mcp_and_hooks_an_agent_is_given_neither_and_doctor_says_so(stopped_server):
    stopped_server.configure("[transports]\nmcp.enabled = false\nhooks.enabled = false\npigeon.enabled = true")
    install_idle_claude(stopped_server)
    server = stopped_server.start()
    session = server.open("claude", prompt="Hello")

    argv = recorded_launch(server, session["id"])["argv"]
    assert not [each for each in argv if each.startswith(("--mcp-config", "--settings"))]
    assert (session["integration"]["state"], server.session_file(session["id"])["hook_url"]) == ("cli-fallback", None)
    assert server.api.get("/mcp/tools").status_code == server.api.post(f"/hooks/{session['id']}").status_code == 404
    assert "'pigeon', which matches nothing" in server.output
    verdicts = verdicts_of(server)
    assert [verdicts[f"{name} transport"] for name in STANDARD.transports] == ["ok", "ok", "note", "note", "ok"]


@pytest.fixture
def serve_headless(stopped_server):
    """Starts the server, and points its `api` at the Unix socket."""
    server, log = stopped_server, stopped_server.root / "server.log"

    def serve(*args):
        env = server.env | LIST_IMPORTS | {"TERMYARD_TOKEN": server.token}
        with log.open("w") as output:
            command = [server.command, "serve", "--data-dir", server.data, *args]
            server.process = subprocess.Popen(command, env=env, stdout=output, stderr=output)
        socket = wait_until(lambda: re.search(r"without its page, on (.*)\n", server.output), 60)[1]
        server.api = httpx.Client(
            transport=httpx.HTTPTransport(uds=socket.rpartition(" ")[2]),
            base_url="http://localhost",
            headers={"Authorization": f"Bearer {server.token}"},
            timeout=60,
        )
        return server

    return serve


def ports_of(server):
    return {each.laddr.port for each in psutil.Process(server.process.pid).net_connections("tcp")}


def test_a_headless_server_listens_only_on_its_socket_and_loads_no_page_code(serve_headless):
    server = serve_headless("--headless")
    session = server.open_shell()["id"]

    assert (ports_of(server), server.session_file(session)["hook_url"]) == (set(), None)
    assert json.loads(server.run("ctl", "session.get", json.dumps({"id": session})).stdout)["id"] == session
    assert server.api.get("/", headers={"Accept": "text/html"}).json()["error"]["code"] == "not_found"
    assert server.api.get("/api/sessions", headers={"Authorization": ""}).status_code == 401
    assert "headless" in server.run("link").stderr
    imports = imports_in(server.output)
    assert "starlette" in imports
    assert not imports & {"jinja2", "starlette.staticfiles", "termyard.transports.templates"}


def test_a_headless_server_with_a_port_listens_there_too(serve_headless):
    server = serve_headless("--headless", "--port", "0")
    (port,) = ports_of(server)
    assert httpx.get(f"http://127.0.0.1:{port}/healthz", trust_env=False).json() == {"status": "ok"}


def test_disabling_http_and_websocket_also_removes_the_page_but_keeps_mcp(serve_headless, stopped_server):
    stopped_server.configure("[transports]\nhttp.enabled = false\nwebsocket.enabled = false")
    server = serve_headless("--port", "0")
    (server.port,) = ports_of(server)

    assert [server.api.get(path).status_code for path in ("/api/sessions", "/login", "/mcp/tools")] == [404, 404, 200]
    assert "[transports.http]" in server.run("ctl", "session.list").stdout
    with pytest.raises(InvalidStatus), Tab(server):
        pass


@pytest.mark.parametrize("command", [("doctor",), ("run", "shell", "--dry-run"), ("ctl", "session.list")])
def test_a_command_other_than_serve_never_imports_the_web_server(server, command):
    result = server.run(*command, env=LIST_IMPORTS)
    packages = {name.partition(".")[0] for name in imports_in(result.stderr)}

    assert (result.returncode, "typer" in packages) == (0, True)
    assert not packages & {"starlette", "uvicorn", "jinja2", "mcp"}
