"""OpenCode tests beyond the status matrix: retries, subagents, restarts, forks and plug-ins."""

import shutil

import pytest

from tests.agents.harness import REPLY, TIMEOUT_SECONDS
from tests.agents.install import write
from tests.agents.model_steps import Call, Fail, Say
from tests.agents.scenarios.terminal import held, reply, unique
from tests.agents.user_files import marker_file, marker_module
from tests.support.wait import wait_until

pytestmark = pytest.mark.timeout(240)

GATE = """import { existsSync } from "node:fs";
const says = (verdict) => existsSync(`${process.env.HOME}/${verdict}`);
export const Gate = async () => ({
  "chat.message": async () => {
    while (!says("pass") && !says("refuse")) await new Promise((resolve) => setTimeout(resolve, 50));
    if (says("refuse")) throw new Error("Refused");
  },
});
"""


@pytest.fixture
def agent():
    return "opencode"


def test_an_auto_approved_command_and_a_nested_run_stay_working(run):
    terminal = run.follow(run.harness.open(permission_mode="bypass"), run.harness.cli.ready)
    run.harness.model.script(nested := unique("Count the ships"), Say("Three ships."))
    command = f"opencode run '{nested}' < /dev/null"
    prompt = terminal.begin_turn(call := held(Call("bash", {"command": command})), last := reply())
    conversation = terminal.status.session["conversation_id"]
    terminal.release(call)
    request = terminal.requested(last)
    terminal.end_turn(last)

    assert request.has_prompt(prompt)
    assert "Three ships." in request.results[0]
    assert {update.session["conversation_id"] for update in terminal.status.updates} == {None, conversation}
    assert run.final_faults() == []


def test_an_error_that_is_retried_stays_working(run):
    terminal = run.open()
    prompt = terminal.begin_turn(failure := held(Fail(500, "The scripted fault")))
    run.harness.model.script(prompt, last := reply())
    failure.finish.set()
    terminal.status.check("it retries", lambda session: session["status"]["reason"].startswith("Retrying"))
    terminal.end_turn(last)
    assert run.final_faults() == []


def test_a_subagent_that_asks_and_then_fails_leaves_the_turn_to_its_parent(run):
    task, touch = unique("Count the ships"), run.controls.permission.call("touch counted")
    run.harness.model.script(task, touch, Fail(400, "The scripted fault"))
    terminal = run.open()
    terminal.begin_turn(call := held(run.controls.subagent.call(task)), last := reply())
    terminal.status.expect("blocked", terminal.release(call))
    terminal.status.check("it has a title", lambda session: "Keep watch" in session["subagents"][0]["title"])
    terminal.allow()
    terminal.status.expect("working", 0)
    terminal.end_turn(last)

    assert (run.folder / "counted").exists()
    assert terminal.status.session["subagents"] == []
    assert run.final_faults() == []


def test_a_restart_takes_another_model_and_keeps_the_mode_and_the_name(run):
    terminal = run.follow(run.harness.open(permission_mode="plan", cols=100, rows=30), run.harness.cli.ready)
    prompt, _ = terminal.turn()
    terminal.status.check("it has OpenCode's title", lambda session: "Scripted conversation" in session["title"])
    run.harness.server.api.patch(f"/api/sessions/{terminal.id}", json={"title": "Night watch"}).raise_for_status()
    terminal.turn()

    terminal.post("restart", model="scripted/other").raise_for_status()
    terminal.ready = "Plan · other scripted"
    terminal.starts()
    _, request = terminal.turn()
    assert (request.model, request.has_prompt(prompt)) == ("other", True)
    assert "The model is now" not in request.text
    terminal.status.check("it counts all turns", lambda session: session["usage"]["output_tokens"] == 30)
    terminal.command("/sessions")
    terminal.shows("Night watch")
    assert run.final_faults() == []


def test_a_restart_straight_after_a_clear_starts_a_new_conversation(run):
    terminal = run.open()
    cleared_prompt, _ = terminal.turn()
    terminal.command("/new")
    terminal.status.expect("idle", terminal.stops_showing(cleared_prompt))
    terminal.post("restart").raise_for_status()
    terminal.status.expect("unknown", 0)
    terminal.starts()
    assert cleared_prompt not in terminal.turn()[1].text
    assert run.final_faults() == []


def test_the_first_prompt_of_a_fork_follows_its_parents_history(run):
    parent = run.open()
    shared, _ = parent.turn()
    run.harness.model.script(prompt := unique("--and then"), step := Say(REPLY))
    branch = parent.post("branch", prompt=prompt).raise_for_status().json()["id"]
    session = run.harness.server.wait_for_state(branch, "done", TIMEOUT_SECONDS)
    assert parent.requested(step).has_prompt(shared)
    assert session["conversation_id"] not in (None, parent.status.session["conversation_id"])


def test_a_conversation_that_is_gone_fails_to_resume(run):
    terminal = run.open()
    terminal.turn()
    conversation = terminal.status.session["conversation_id"]
    terminal.post("park").raise_for_status()
    shell = run.harness.server.open_shell(cwd=str(run.folder))["id"]
    run.harness.server.type(shell, f"opencode session delete {conversation}\r")
    run.harness.wait_for_text(shell, "deleted")

    terminal.post("restart").raise_for_status()
    session = run.harness.server.wait_for_state(terminal.id, "exited", TIMEOUT_SECONDS)
    assert (session["exit_code"], session["conversation_id"]) == (1, conversation)
    assert "Session not found" in terminal.screen


def test_a_launch_needs_no_npm_install_and_keeps_the_users_own_interface_config(stopped_harness):
    """A server plug-in would wait for that install, which takes over a minute to fail here."""
    server = stopped_harness.server
    for name in ("plugins", "node_modules"):
        shutil.rmtree(server.home / ".config" / "opencode" / name)
    write(server.home / "look" / "own.js", marker_module(server) + 'export default { id: "own", tui() {} };\n')
    write(config := server.home / "look" / "tui.jsonc", '{\n  // Mine\n  "plugin": ["./own.js"],\n}\n')
    server.env["OPENCODE_TUI_CONFIG"] = str(config)

    stopped_harness.start()
    server.wait_for_state(stopped_harness.open(), "idle", TIMEOUT_SECONDS)
    wait_until(marker_file(server).exists)


@pytest.mark.parametrize(("verdict", "ending"), [("pass", "done"), ("refuse", "idle")])
def test_the_status_is_working_while_a_plugin_holds_the_first_prompt(stopped_harness, verdict, ending):
    server = stopped_harness.server
    write(server.home / ".config" / "opencode" / "plugins" / "gate.js", GATE)
    id = stopped_harness.start().open()
    stopped_harness.model.script(prompt := unique("Tend the lamp"), Say(REPLY))
    server.api.post(f"/api/sessions/{id}/prompt", json={"text": prompt}).raise_for_status()
    server.wait_for_state(id, "working", TIMEOUT_SECONDS)

    (server.home / verdict).touch()
    server.wait_for_state(id, ending, TIMEOUT_SECONDS)
