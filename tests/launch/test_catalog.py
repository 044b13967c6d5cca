"""Probing and discovery: what is run, when, and what is kept."""

import json
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import psutil
import pytest

from tests.support.fake_cli import CLAUDE_HELP, FakeCli, claude_models
from tests.support.fakes import install_recorder, recorded_launch
from tests.support.server import is_alive
from tests.support.tab import Tab
from tests.support.wait import wait_until


@pytest.fixture
def cli(server):
    return FakeCli(server)


def ids_of(agent):
    return [model["id"] for model in agent["models"]["items"]]


def cache_file(server):
    (path,) = (server.data / "catalog").glob("claude-*.json")
    return path


def is_running(pid):
    try:
        return is_alive(psutil.Process(pid))
    except psutil.NoSuchProcess:
        return False


def test_a_picker_is_answered_at_once_and_updated_after_the_probe(server, cli):
    cli.hold("models")
    wait_until(lambda: server.agents() and cli.runs("models"))
    meanwhile = server.agents()["claude"]
    assert (meanwhile["availability"], meanwhile["refreshing"]) == ("available", True)
    assert meanwhile["models"]["source"] == "fallback"

    with Tab(server) as tab:
        cli.release("models")
        tab.wait_for("catalog", lambda _: server.agents()["claude"]["models"]["source"] == "runtime")

    agent = server.agents()["claude"]
    assert (agent["version"], agent["executable"], agent["auth"]) == ("1.2.3", str(cli.path), "signed_in")
    assert ids_of(agent) == ["opus", "sonnet"]
    assert server.agents()["codex"]["availability"] == "missing"


def test_a_probe_is_kept_across_restarts_until_the_file_changes(server, cli):
    server.refresh("claude")
    server.stop()
    server.start()
    assert ids_of(server.agents()["claude"]) == ["opus", "sonnet"]
    server.refresh("claude")
    assert (len(cli.runs("help")), len(cli.runs("models"))) == (1, 2)

    cli.answer(help=CLAUDE_HELP.replace('"auto",', ""), version="2.0.0")
    cli.path.touch()

    assert "Valid choices: manual, accept_edits, plan" in server.refusal("claude", permission_mode="auto")
    assert server.agents()["claude"]["version"] == "2.0.0"


def test_refreshes_from_five_tabs_share_one_run(server, cli):
    server.refresh("claude")
    cli.hold("models")
    calls = [server.api.build_request("POST", "/api/agents/refresh", json={"agent": "claude"}) for _ in range(5)]
    with ThreadPoolExecutor(5) as pool:
        answers = pool.map(server.api.send, calls)
        main = psutil.Process(server.process.pid)
        wait_until(lambda: sum(each.status == psutil.CONN_ESTABLISHED for each in main.net_connections()) >= 5)
        wait_until(cli.children)
        for _ in range(5):
            server.agents()
        cli.release("models")
        assert [answer.status_code for answer in answers] == [200] * 5
    assert len(cli.runs("models")) == 2


def test_a_hung_cli_is_killed_with_its_children_and_stays_visible_and_launchable(server, cli):
    cli.hold("help")
    FakeCli(server, "kimi", help="  --plan")

    agents = {agent["id"]: agent for agent in server.api.post("/api/agents/refresh").json()["agents"]}

    assert (agents["claude"]["availability"], agents["claude"]["health"]) == ("unknown", "timeout")
    assert "did not finish in 10 s" in agents["claude"]["reason"]
    assert agents["kimi"]["permission_modes"] == ["manual", "plan"]
    wait_until(lambda: not any(map(is_running, [cli.runs("help")[0]["pid"], *cli.children()])))
    assert cli.runs("models") == []
    recorded_launch(server, server.open("claude")["id"])
    server.agents()
    assert len(cli.runs("help")) == 1, "it backs off"
    cli.release("help")
    assert server.refresh("claude")["availability"] == "available"


def test_a_probe_gets_no_browser_and_no_session_markers(stopped_server):
    server, cli = stopped_server, FakeCli(stopped_server)
    server.env |= {"BROWSER": "the-users-browser", "CLAUDECODE": "1", "CODEX_THREAD_ID": "outer"}
    server.start().refresh("claude")

    for kind in ("help", "version", "models"):
        env = cli.runs(kind)[0]["env"]
        assert (env["BROWSER"], env.keys() & {"CLAUDECODE", "CODEX_THREAD_ID", "TERMYARD_TOKEN"}) == ("true", set())


def test_stopping_the_server_ends_its_probes(server, cli):
    cli.hold("help")
    server.agents()
    wait_until(cli.children)
    server.stop()
    wait_until(lambda: not any(map(is_running, [cli.runs("help")[0]["pid"], *cli.children()])))


def test_endless_probe_output_is_cut_off(server):
    server.install("claude", "#!/bin/sh\nexec yes -- --model\n")
    assert "over 1 MiB" in server.refresh("claude")["reason"]


@pytest.mark.parametrize(("code", "text"), [(1, "Error: bad gateway"), (0, "{not json"), (0, claude_models("-rf"))])
def test_a_failure_keeps_the_last_good_list(server, cli, code, text):
    server.refresh("claude")
    cli.answer(code, models=text)

    agent = server.refresh("claude")

    assert (agent["availability"], agent["models"]["health"]) == ("available", "failed")
    assert (agent["models"]["source"], ids_of(agent)) == ("runtime", ["opus", "sonnet"])


def test_a_login_prompt_is_the_reason_and_its_secrets_are_removed(stopped_server):
    server = stopped_server
    server.env["ANTHROPIC_API_KEY"] = "plain-looking-value"
    server.configure('[defaults.claude]\nargs = ["--api-key", "in-the-args"]')
    FakeCli(server).answer(
        1, models="Please log in. Tried plain-looking-value in-the-args, Bearer abc.def and https://me:pw@proxy"
    )

    agent = server.start().refresh("claude")

    assert (agent["availability"], agent["auth"], agent["reason"]) == (
        "available",
        "signed_out",
        "It is not signed in.",
    )
    assert agent["models"]["diagnostic"].endswith("Tried *** ***, Bearer *** and https://***@proxy")
    assert "plain-looking-value" not in cache_file(server).read_text()


def test_an_edit_raises_the_revision_and_a_late_result_is_dropped(server, cli):
    first = server.refresh("claude")["revision"]
    server.configure('[defaults.claude]\nlabel = "Only a label"')
    assert (server.agents()["claude"]["revision"], server.agents()["claude"]["models"]["source"]) == (first, "runtime")

    cli.answer(models=claude_models("stale"))
    cli.hold("models")
    with ThreadPoolExecutor(1) as pool:
        late = pool.submit(server.refresh, "claude")
        wait_until(cli.children)
        other = FakeCli(server, "other", models=claude_models("fresh"))
        other.hold("models")
        server.configure('[defaults.claude]\ncommand = "other"')
        assert server.agents()["claude"]["models"]["source"] == "fallback"
        other.release("models")
        server.refresh("claude")
        cli.release("models")
        assert (late.result()["revision"], ids_of(late.result())) == (first + 1, ["fresh"])

    server.stop()
    server.start()
    assert (server.agents()["claude"]["revision"], ids_of(server.agents()["claude"])) == (first + 1, ["fresh"])


@pytest.mark.parametrize(
    ("days", "source", "is_kept"), [(6, "runtime", True), (8, "fallback", True), (31, "fallback", False)]
)
def test_an_old_list_is_hidden_and_then_pruned(server, cli, days, source, is_kept):
    server.refresh("claude")
    server.stop()
    cache = json.loads(cache_file(server).read_text())
    cache["inventories"]["default"]["listed_at"] = (datetime.now(UTC) - timedelta(days=days)).isoformat()
    cache_file(server).write_text(json.dumps(cache))
    cli.hold("models")
    server.start()

    assert server.agents()["claude"]["models"]["source"] == source
    assert ("sonnet" in cache_file(server).read_text()) == is_kept


def test_a_damaged_cache_is_rebuilt(server, cli):
    server.refresh("claude")
    server.stop()
    cache_file(server).write_text('{"agent": 1')
    assert ids_of(server.start().refresh("claude")) == ["opus", "sonnet"]


def test_a_folder_on_the_path_that_is_not_utf_8_breaks_nothing(server):
    with (server.home / ".bash_profile").open("ab") as profile:
        profile.write(b"PATH=$PATH:/caf\xe9/bin\n")
    assert "/caf\ufffd/bin" in server.refresh("codex")["reason"]


def test_a_version_managers_agent_is_found_with_its_interpreter(stopped_server):
    server = stopped_server
    for version in ("v9.1.0", "v22.3.0"):
        (folder := server.home / ".nvm/versions/node" / version / "bin").mkdir(parents=True)
        install_recorder(server, "its-node").rename(folder / "its-node")
        server.install("claude", "#!/usr/bin/env its-node\n").rename(folder / "claude")
    server.env["PATH"] = "/usr/bin:/bin"
    server.start()
    assert recorded_launch(server, server.open("claude")["id"])["argv"][0] == str(folder / "claude")


@pytest.mark.parametrize("trap", [pytest.param("sleep 600", marks=pytest.mark.slow), "exec true"])
def test_a_hanging_rc_file_means_unknown_and_is_retried(stopped_server, trap):
    server = stopped_server
    profile = server.home / ".bash_profile"
    usual = profile.read_text()
    profile.write_text(f"{usual}export FROM_PROFILE=1\nif [[ $- == *i* ]]; then {trap}; fi\n")
    install_recorder(server)
    server.start()

    assert recorded_launch(server, server.open("claude")["id"])["env"]["FROM_PROFILE"] == "1"
    assert server.agents()["codex"]["availability"] == "unknown"
    assert "login shell" in server.agents()["codex"]["reason"]
    profile.write_text(usual)
    assert server.refresh("codex")["availability"] == "missing"
