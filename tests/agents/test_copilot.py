"""What the matrix leaves out, for Copilot."""

import shutil

import pytest

from tests.agents.clis.copilot import TASK
from tests.agents.rig import PATIENCE_SECONDS
from tests.agents.scenarios.terminal import held, reply, unique
from tests.agents.steps import Call, Fail, Say
from tests.support.wait import wait_until

pytestmark = pytest.mark.timeout(240)


@pytest.fixture
def agent():
    return "copilot"


def folder_of(terminal):
    return terminal.rig.server.home / ".copilot" / "session-state" / terminal.badge.session["conversation_id"]


def test_the_trust_dialog_is_blocked_and_left_to_the_user(rig, tmp_path):
    id = rig.server.open("copilot", cwd=str(tmp_path))["id"]
    request = rig.server.wait_for_state(id, "blocked", PATIENCE_SECONDS)["status"]["request"]
    assert request["summary"] == "Do you trust this folder?"
    response = rig.server.api.post(f"/api/sessions/{id}/answer", json={"request": request["id"], "decision": "allow"})
    assert response.json()["error"]["code"] == "not_answerable"
    rig.server.type(id, "1")
    rig.server.wait_for_state(id, "idle", PATIENCE_SECONDS)


def test_without_a_login_it_is_blocked(stopped_rig):
    server = stopped_rig.server
    server.env = {name: value for name, value in server.env.items() if not name.startswith("COPILOT_")}
    server.start()
    session = server.wait_for_state(stopped_rig.open(), "blocked", PATIENCE_SECONDS)
    assert session["status"]["request"]["kind"] == "auth"


def test_a_file_and_a_long_command_are_allowed_from_the_inbox_at_60_columns(run):
    terminal = run.follow(run.rig.open(cols=60, rows=30, permission_mode="manual"), run.rig.cli.ready)
    files = [run.folder / f"a-file-with-a-name-that-wraps-{number}" for number in range(5)]
    command = f"touch {' '.join(file.name for file in files[2:])}\ntouch {files[1].name}"
    create = held(Call("create", {"path": str(files[0]), "file_text": "hi"}))
    terminal.begin_turn(create, touch := held(run.controls.permission.call(command)), last := reply())
    for call in (create, touch):
        terminal.badge.expect("blocked", terminal.release(call))
        terminal.allow()
        terminal.badge.expect("working", 0)
    terminal.end_turn(last)
    assert all(file.exists() for file in files)
    assert run.judge() == []


def test_a_retry_what_is_allowed_already_and_a_nested_run_leave_it_working(run):
    terminal = run.follow(run.rig.open(permission_mode="bypass"), run.rig.cli.ready)
    conversation = terminal.badge.session["conversation_id"]
    run.rig.model.script(nested := unique("Count the ships"), count := Say("Three ships."))
    prompt = terminal.begin_turn(failure := held(Fail(500, "The scripted fault")))
    # It hides its provider's key from the commands that it runs.
    command = f"COPILOT_PROVIDER_BASE_URL={run.rig.model.url}/v1 copilot --prompt '{nested}'"
    run.rig.model.script(prompt, run.controls.permission.call(command), last := reply())
    failure.finish.set()
    terminal.requested(count)
    terminal.end_turn(last)
    assert {update.session["conversation_id"] for update in terminal.badge.updates} == {conversation}
    assert run.judge() == []


@pytest.mark.parametrize("ending", [Say("Three ships."), Fail(400, "The scripted fault")], ids=["done", "failed"])
def test_a_subagent_in_the_background_keeps_it_working_until_its_parent_has_heard(run, ending):
    run.rig.model.script(task := unique("Count the ships"), report := held(ending))
    terminal = run.open()
    call = held(Call("task", TASK | {"prompt": task, "mode": "background"}))
    terminal.begin_turn(call, said := Say(unique("It is in hand")))
    terminal.release(call)
    terminal.shows(said.text)
    terminal.linger()
    terminal.badge.check("it is listed", lambda session: session["subagents"][0]["title"] == TASK["description"])
    terminal.badge.expect("done", terminal.release(report))
    assert terminal.badge.session["subagents"] == []
    assert run.judge() == []


@pytest.mark.parametrize("command", ["/clear", "/new"])
def test_a_restart_straight_after_a_clear_starts_afresh(run, command):
    terminal = run.open()
    forgotten, _ = terminal.turn()
    terminal.badge.check("it has Copilot's title", lambda session: session["title"] == forgotten)
    terminal.command(command)
    terminal.badge.allow("idle")
    terminal.stops_showing(forgotten)
    terminal.post("restart").raise_for_status()
    terminal.badge.expect("unknown", 0)
    terminal.starts()
    assert forgotten not in terminal.turn()[1].text
    assert run.judge() == []


def test_a_named_conversation_resumes_in_its_mode_until_it_is_gone(run):
    terminal = run.follow(run.rig.open(title="Night watch", permission_mode="bypass"), "Allow All · / commands")
    prompt, _ = terminal.turn()
    assert "name: Night watch" in (folder_of(terminal) / "workspace.yaml").read_text()
    terminal.post("restart").raise_for_status()
    terminal.starts()
    assert terminal.turn()[1].has_prompt(prompt)
    wait_until(lambda: terminal.badge.session["usage"]["output_tokens"] == 20)
    assert run.judge() == []

    terminal.post("park").raise_for_status()
    shutil.rmtree(folder_of(terminal))
    assert terminal.post("restart").json()["error"]["code"] == "conversation_lost"
