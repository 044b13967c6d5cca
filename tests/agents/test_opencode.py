"""What the matrix leaves out, for OpenCode."""

import shutil

import pytest

from tests.agents.install import write
from tests.agents.rig import PATIENCE_SECONDS, REPLY
from tests.agents.scenarios.terminal import held, reply, unique
from tests.agents.steps import Call, Fail, Say
from tests.agents.user_files import trace, tracing_module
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


def test_what_it_approves_by_itself_and_a_nested_run_leave_it_working(run):
    terminal = run.follow(run.rig.open(permission_mode="bypass"), run.rig.cli.ready)
    run.rig.model.script(nested := unique("Count the ships"), Say("Three ships."))
    command = f"opencode run '{nested}' < /dev/null"
    prompt = terminal.begin_turn(call := held(Call("bash", {"command": command})), last := reply())
    conversation = terminal.badge.session["conversation_id"]
    terminal.release(call)
    request = terminal.requested(last)
    terminal.end_turn(last)

    assert request.has_prompt(prompt)
    assert "Three ships." in request.results[0]
    assert {update.session["conversation_id"] for update in terminal.badge.updates} == {None, conversation}
    assert run.judge() == []


def test_an_error_that_is_retried_stays_working(run):
    terminal = run.open()
    prompt = terminal.begin_turn(failure := held(Fail(500, "The scripted fault")))
    run.rig.model.script(prompt, last := reply())
    failure.finish.set()
    terminal.badge.check("it retries", lambda session: session["status"]["reason"].startswith("Retrying"))
    terminal.end_turn(last)
    assert run.judge() == []


def test_a_subagent_that_asks_and_then_fails_leaves_the_turn_to_its_parent(run):
    task, touch = unique("Count the ships"), run.controls.permission.call("touch counted")
    run.rig.model.script(task, touch, Fail(400, "The scripted fault"))
    terminal = run.open()
    terminal.begin_turn(call := held(run.controls.subagent.call(task)), last := reply())
    terminal.badge.expect("blocked", terminal.release(call))
    terminal.badge.check("it has a title", lambda session: "Keep watch" in session["subagents"][0]["title"])
    terminal.allow()
    terminal.badge.expect("working", 0)
    terminal.end_turn(last)

    assert (run.folder / "counted").exists()
    assert terminal.badge.session["subagents"] == []
    assert run.judge() == []


def test_a_restart_takes_another_model_and_keeps_the_mode_and_the_name(run):
    terminal = run.follow(run.rig.open(permission_mode="plan", cols=100, rows=30), run.rig.cli.ready)
    prompt, _ = terminal.turn()
    terminal.badge.check("it has OpenCode's title", lambda session: "Scripted conversation" in session["title"])
    run.rig.server.api.patch(f"/api/sessions/{terminal.id}", json={"title": "Night watch"}).raise_for_status()
    terminal.turn()

    terminal.post("restart", model="scripted/other").raise_for_status()
    terminal.ready = "Plan · other scripted"
    terminal.starts()
    _, request = terminal.turn()
    assert (request.model, request.has_prompt(prompt)) == ("other", True)
    assert "The model is now" not in request.text
    terminal.badge.check("it counts all turns", lambda session: session["usage"]["output_tokens"] == 30)
    terminal.command("/sessions")
    terminal.shows("Night watch")
    assert run.judge() == []


def test_a_restart_straight_after_a_clear_starts_afresh(run):
    terminal = run.open()
    forgotten, _ = terminal.turn()
    terminal.command("/new")
    terminal.badge.expect("idle", terminal.stops_showing(forgotten))
    terminal.post("restart").raise_for_status()
    terminal.badge.expect("unknown", 0)
    terminal.starts()
    assert forgotten not in terminal.turn()[1].text
    assert run.judge() == []


def test_the_first_prompt_of_a_branch_follows_its_parents_history(run):
    parent = run.open()
    shared, _ = parent.turn()
    run.rig.model.script(prompt := unique("--and then"), step := Say(REPLY))
    branch = parent.post("branch", prompt=prompt).raise_for_status().json()["id"]
    session = run.rig.server.wait_for_state(branch, "done", PATIENCE_SECONDS)
    assert parent.requested(step).has_prompt(shared)
    assert session["conversation_id"] not in (None, parent.badge.session["conversation_id"])


def test_a_conversation_that_is_gone_fails_to_resume(run):
    terminal = run.open()
    terminal.turn()
    conversation = terminal.badge.session["conversation_id"]
    terminal.post("park").raise_for_status()
    shell = run.rig.server.open_shell(cwd=str(run.folder))["id"]
    run.rig.server.type(shell, f"opencode session delete {conversation}\r")
    run.rig.wait_for_text(shell, "deleted")

    terminal.post("restart").raise_for_status()
    session = run.rig.server.wait_for_state(terminal.id, "exited", PATIENCE_SECONDS)
    assert (session["exit_code"], session["conversation_id"]) == (1, conversation)
    assert "Session not found" in terminal.screen


def test_it_needs_no_npm_install_and_keeps_the_users_own_interface_config(stopped_rig):
    """A server plug-in would wait for that install, which takes over a minute to fail here."""
    server = stopped_rig.server
    for name in ("plugins", "node_modules"):
        shutil.rmtree(server.home / ".config" / "opencode" / name)
    write(server.home / "look" / "own.js", tracing_module(server) + 'export default { id: "own", tui() {} };\n')
    write(config := server.home / "look" / "tui.jsonc", '{\n  // Mine\n  "plugin": ["./own.js"],\n}\n')
    server.env["OPENCODE_TUI_CONFIG"] = str(config)

    stopped_rig.start()
    server.wait_for_state(stopped_rig.open(), "idle", PATIENCE_SECONDS)
    wait_until(trace(server).exists)


@pytest.mark.parametrize(("verdict", "ending"), [("pass", "done"), ("refuse", "idle")])
def test_it_works_while_a_first_prompt_is_held_before_its_turn(stopped_rig, verdict, ending):
    server = stopped_rig.server
    write(server.home / ".config" / "opencode" / "plugins" / "gate.js", GATE)
    id = stopped_rig.start().open()
    stopped_rig.model.script(prompt := unique("Tend the lamp"), Say(REPLY))
    server.api.post(f"/api/sessions/{id}/prompt", json={"text": prompt}).raise_for_status()
    server.wait_for_state(id, "working", PATIENCE_SECONDS)

    (server.home / verdict).touch()
    server.wait_for_state(id, ending, PATIENCE_SECONDS)
