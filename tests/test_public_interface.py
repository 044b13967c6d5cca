"""The defaults, names and fields that scripts and agents rely on. Fields may be added, but none of these may go."""

import json
import re

import httpx
import pytest

from termyard.model.settings import Settings
from tests.support.agent import mcp_client
from tests.support.fake_cli import FakeCli
from tests.support.fakes import recorded_launch
from tests.support.loop import run_async
from tests.support.wait import wait_until

CONFIG = """
[agents.gateway]
base = "claude"
command = "wrapped"
args = ["--debug"]
label = "Through the gateway"
env = { GATEWAY = "on" }
permission_mode = "plan"

[defaults.claude]
permission_mode = "manual"

[defaults.kimi]
enabled = false

[mcp_servers.wiki]
command = "wiki-server"
args = []

[modules]
disabled = ["git"]

[transports.mcp]
enabled = false

[machines.lab]
ssh = "lab.test"
"""


@pytest.fixture(scope="module")
def server(shared_server):
    FakeCli(shared_server)
    return shared_server


def missing(names, value):
    return set(names.split()) - value.keys()


def test_the_default_address_is_loopback_port_7420():
    assert [Settings.model_fields[name].default for name in ("host", "port")] == ["127.0.0.1", 7420]


def test_every_table_of_the_config_file_works_beside_the_others(stopped_server):
    server = stopped_server
    FakeCli(server)
    FakeCli(server, "wrapped")
    server.install("ssh", '#!/bin/sh\necho "$@" >> ~/ssh-arguments\nexit 255\n')
    (config := server.root / "other.toml").write_text(CONFIG)
    server.start("--config", config, "--public-url", "http://plain.test")

    launch = recorded_launch(server, server.open("gateway")["id"])
    agents = server.agents()

    assert (launch["argv"][0], launch["env"]["GATEWAY"], "plan" in launch["argv"]) == ("--debug", "on", True)
    assert (agents["gateway"]["label"], agents["gateway"]["base"]) == ("Through the gateway", "claude")
    assert server.open("claude")["permission_mode"] == "manual"
    assert "kimi" not in agents
    assert server.api.get("/api/sessions", headers={"Host": "plain.test"}).is_success, "It needs no --allow-http."
    assert [server.api.get(path).status_code for path in ("/api/worktrees", "/mcp/tools")] == [404, 404]
    wait_until(lambda: (log := server.home / "ssh-arguments").exists() and "lab.test" in log.read_text())


def test_a_session_has_its_fields(server):
    id = server.open("claude")["id"]
    assert server.session(id)["status"]["request"] is None
    server.hook(id, {"state": "blocked", "message": "May I?"})
    session = server.session(id)

    assert not missing("id machine agent title cwd pid cols rows exit_code conversation_id status", session)
    assert not missing("state source reason since unread request", session["status"])
    assert not missing("id kind summary", session["status"]["request"])


def test_an_agent_and_an_account_have_their_fields(server):
    agent = server.refresh("claude")
    account = server.api.post("/api/accounts", json={"agent": "claude", "label": "Work"}).json()

    assert not missing("id machine label base capabilities availability version revision permission_modes", agent)
    assert (agent["machine"], agent["models"]["source"]) == ("local", "runtime")
    assert agent["models"]["items"][0].items() >= {"id": "opus", "label": "Opus", "efforts": ["low", "high"]}.items()
    assert server.agents()["shell"]["models"]["source"] == "none"
    assert (missing("id", account), account["agent"], account["label"]) == (set(), "claude", "Work")


def test_a_link_is_made_with_201(server):
    source, target = (server.open("shell")["id"] for _ in range(2))
    assert server.api.post("/api/links", json={"source": source, "target": target}).status_code == 201


def test_an_anonymous_client_gets_a_json_error_and_a_form_with_one_password_field(server):
    with httpx.Client(base_url=server.url, trust_env=False, verify=False) as anonymous:
        refusal, form = anonymous.get("/api/sessions"), anonymous.get("/login").text

    assert (refusal.status_code, missing("code message", refusal.json()["error"])) == (401, set())
    assert ['type="password"' in field for field in re.findall(r"<input[^>]*>", form)] == [True]


@pytest.mark.parametrize("state", ["idle", "working", "waiting", "blocked", "done", "error"])
def test_any_program_can_post_a_state_to_an_agents_session(server, state):
    id = server.open("claude")["id"]
    server.hook(id, {"state": state, "message": "In my words"})
    assert server.session(id)["status"].items() >= {"state": state, "reason": "In my words"}.items()


def test_the_session_file_names_a_socket_that_serves_the_same_http(server):
    id = server.open_shell()["id"]
    server.type(id, 'cp "$TERMYARD_SESSION_FILE" ~/contact; echo $((40 + 2))\r')
    server.wait_for_text(id, "42")
    details = json.loads((server.home / "contact").read_text())

    transport = httpx.HTTPTransport(uds=details["socket"], verify=False)
    with httpx.Client(transport=transport, base_url="http://localhost") as local:
        assert local.get("/api/sessions").status_code == 401
        headers = {"Authorization": f"Bearer {details['token']}"}
        local.post(f"/hooks/{id}", json={"state": "done"}, headers=headers).raise_for_status()
        assert local.get(f"/api/sessions/{id}", headers=server.api.headers).json()["status"]["state"] == "done"


def test_the_mcp_server_is_named_termyard(server):
    async def name():
        async with mcp_client(server, "--data-dir", str(server.data)) as client:
            return client.server_info.name

    assert run_async(name()) == "termyard"
