"""A launch is never an invalid command line."""

import itertools
import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.support.fake_cli import FakeCli, claude_models
from tests.support.fakes import install_recorder, recorded_launch
from tests.support.wait import wait_until

CONFIG = """
[agents.work]
base = "claude"
command = "~/bin/claude"
args = ["--verbose", "-m", "in-args"]
env = { ANTHROPIC_MODEL = "in-env" }
models = ["in-list"]
permission_mode = "plan"

[agents.own-settings]
base = "claude"
command = "claude"
args = ["--settings", "mine.json"]
prompt_args = ["--task={prompt}"]

[agents.reckless]
base = "claude"
command = "claude"
args = ["--continue", "--dangerously-skip-permissions"]

[agents.scripted]
command = "sh"
args = ["-c", "touch ~/script-ran"]

[agents.bare]
instruction_flag = "--rules"

[agents.unlisted]
base = "claude"
command = "bare"
"""


@pytest.fixture(scope="module")
def server(shared_server):
    models = claude_models("opus", "sonnet").replace('"Opus"', '"Opus", "resolvedModel": "claude-opus-1"')
    FakeCli(shared_server, models=models)
    install_recorder(shared_server, "bare")
    shared_server.configure(CONFIG)
    return shared_server


def argv_of(server, agent, **choices):
    """Without the hooks, the tools and the conversation's id."""
    argv = recorded_launch(server, server.open(agent, **choices)["id"])["argv"]
    for flag in {"--settings", "--session-id"} & set(argv):
        del argv[argv.index(flag) : argv.index(flag) + 2]
    return [each for each in argv if not each.startswith(("--mcp-config=", "--allowedTools="))]


def test_a_choice_that_is_left_out_passes_no_flag(server):
    assert argv_of(server, "claude") == []


def test_valid_choices_become_flags(server):
    argv = argv_of(server, "claude", model="opus", effort="high", permission_mode="accept_edits")
    assert argv == ["--permission-mode", "acceptEdits", "--model", "opus", "--effort", "high"]


@pytest.mark.parametrize(
    ("choices", "words"),
    [
        ({"model": "opsu"}, "no model 'opsu'. Valid choices: opus, sonnet."),
        ({"model": "--help"}, "model"),
        ({"model": "opus", "effort": "medium"}, "no effort 'medium'. Valid choices: low, high."),
        ({"effort": "max"}, "Valid choices: low, medium, high."),
        ({"model": "opus", "service_tier": "priority"}, "no service tier 'priority'. Valid choices: none."),
        ({"context_window": "long"}, "no context window 'long'"),
        ({"permission_mode": "bypass"}, "Valid choices: manual, accept_edits, auto, plan."),
        ({"permission_mode": "acceptEdits"}, "'accept_edits'"),
        ({"account": "nope"}, "no account 'nope'"),
        ({"prompt": "é" * 70_000}, "at most 120,000 bytes"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_an_invalid_choice_is_refused_with_the_valid_ones(server, choices, words):
    assert words in server.refusal("claude", **choices)


@pytest.mark.parametrize(
    ("prompt", "sent"), [("-p 'a' \"b\" $(c) {}\nd", "-p 'a' \"b\" $(c) {}\nd"), ("upgrade", "upgrade "), ("hi", "hi")]
)
def test_a_prompt_is_one_argument_and_never_a_flag_or_a_command(server, prompt, sent):
    assert argv_of(server, "claude", prompt=prompt) == ["--", sent]


@pytest.mark.parametrize("model", ["opus", "claude-opus-1"])
def test_an_alias_and_the_model_behind_it_are_each_passed_as_they_are(server, model):
    assert argv_of(server, "claude", model=model) == ["--model", model]


def test_a_fallback_list_also_takes_a_typed_id(server):
    assert server.refresh("unlisted")["models"]["source"] == "fallback"
    assert argv_of(server, "unlisted", model="typed[1m]") == ["--model", "typed[1m]"]


def test_a_custom_agent_inherits_from_its_base(server):
    session = server.open("work")
    launch = recorded_launch(server, session["id"])
    assert launch["argv"][:4] == ["--verbose", "-m", "in-args", "--settings"]
    assert (launch["env"]["ANTHROPIC_MODEL"], session["permission_mode"]) == ("in-env", "plan")
    assert server.agents()["work"]["capabilities"] == server.agents()["claude"]["capabilities"]
    server.hook(session["id"], {"hook_event_name": "UserPromptSubmit"})
    server.wait_for_state(session["id"], "working")


@pytest.mark.parametrize("model", ["in-args", "in-env", "in-list"])
def test_a_model_that_the_config_names_is_accepted_and_passed_once(server, model):
    assert argv_of(server, "work", model=model) == ["--verbose", "--permission-mode", "plan", "--model", model]
    assert model in server.refusal("claude", model=model)


def test_the_users_own_flag_is_not_replaced_by_our_hooks(server):
    (server.home / "mine.json").write_text('{"theme": "dark"}')
    argv = recorded_launch(server, server.open("own-settings", prompt="-x")["id"])["argv"]
    last = [value for flag, value in itertools.pairwise(argv) if flag == "--settings"][-1]
    assert (json.loads(Path(last).read_text())["theme"], argv[-1]) == ("dark", "--task=-x")


def test_a_chosen_mode_and_a_resume_override_conflicting_configured_args(server):
    id = server.open("reckless", permission_mode="manual")["id"]
    argv = recorded_launch(server, id)["argv"]
    assert (argv[0], argv[5:]) == ("--continue", ["--permission-mode", "manual"])

    server.hook(id, {"hook_event_name": "SessionStart", "source": "resume", "session_id": "earlier"})
    server.api.post(f"/api/sessions/{id}/restart").raise_for_status()

    assert recorded_launch(server, id, 2)["argv"][4:] == ["--permission-mode", "manual", "--resume", "earlier"]


def test_a_probe_does_not_run_an_unknown_program_with_args(server):
    assert server.refresh("scripted")["availability"] == "available"
    assert not (server.home / "script-ran").exists()


def test_an_agent_without_a_base_runs_and_reports(server):
    id = server.open("bare", prompt="-x")["id"]
    flag, instructions, prompt = recorded_launch(server, id)["argv"]
    assert (flag, prompt) == ("--rules", " -x")
    assert "TERMYARD_CTL" in instructions
    server.hook(id, {"state": "done"})
    server.wait_for_state(id, "done")
    assert "takes no model" in server.refusal("bare", model="opus")


def test_a_stale_revision_is_refused(server):
    revision = server.agents()["claude"]["revision"]
    server.open("claude", revision=revision)
    assert "has changed" in server.refusal("claude", 412, revision=revision + 1)


def test_an_edit_during_preflight_stops_the_spawn(stopped_server):
    server, cli = stopped_server.start(), FakeCli(stopped_server)
    cli.hold("models")
    with ThreadPoolExecutor(1) as pool:
        launch = pool.submit(server.refusal, "claude", 412, model="opus")
        wait_until(cli.children)
        server.configure('[defaults.claude]\nenv = { A = "b" }')
        cli.release("models")
        launch.result()
    assert server.host.children() == []
    assert server.api.get("/api/sessions").json() == {"sessions": []}


def test_a_restart_and_a_preset_are_checked_again_but_a_conversation_keeps_its_model(stopped_server):
    server, cli = stopped_server.start(), FakeCli(stopped_server)
    used, unused = (server.open("claude", model="opus", effort="low") for _ in range(2))
    server.hook(used["id"], {"hook_event_name": "Stop"})
    preset = {"label": "Deep", "agent": "claude", "cwd": "~", "model": "opus"}
    id = server.api.post("/api/presets", json=preset).raise_for_status().json()["id"]
    server.stop()
    server.start()
    launched = server.api.post(f"/api/presets/{id}/launch").json()
    assert (launched["title"], launched["model"]) == ("Deep", "opus")

    cli.answer(models=claude_models("sonnet"))
    server.refresh("claude")

    assert server.api.post(f"/api/presets/{id}/launch").status_code == 422
    assert server.api.post("/api/presets", json=preset).status_code == 422
    assert server.api.post(f"/api/sessions/{unused['id']}/restart").status_code == 422
    assert server.session(unused["id"])["pid"] == unused["pid"]
    server.api.post(f"/api/sessions/{used['id']}/restart").raise_for_status()
    resumed = ["--model", "opus", "--effort", "low", "--resume", used["conversation_id"]]
    assert recorded_launch(server, used["id"], 2)["argv"][4:] == resumed
