"""Copilot tests beyond the status matrix: start-up dialogs, retries, subagents and restarts."""

import shutil

import pytest

from tests.agents.clis.copilot import TASK
from tests.agents.harness import TIMEOUT_SECONDS
from tests.agents.model_steps import Call, Fail, Say
from tests.agents.scenarios.terminal import held, reply, unique
from tests.support.wait import wait_until

pytestmark = pytest.mark.timeout(240)


@pytest.fixture
def agent():
    return "copilot"


def folder_of(terminal):
    return terminal.harness.server.home / ".copilot" / "session-state" / terminal.status.session["conversation_id"]


def test_the_trust_dialog_is_blocked_and_left_to_the_user(harness, tmp_path):
    id = harness.server.open("copilot", cwd=str(tmp_path))["id"]
    request = harness.server.wait_for_state(id, "blocked", TIMEOUT_SECONDS)["status"]["request"]
    assert request["summary"] == "Do you trust this folder?"
    response = harness.server.api.post(
        f"/api/sessions/{id}/answer", json={"request": request["id"], "decision": "allow"}
    )
    assert response.json()["error"]["code"] == "not_answerable"
    harness.server.type(id, "1")
    harness.server.wait_for_state(id, "idle", TIMEOUT_SECONDS)


def test_a_session_without_a_login_is_blocked(stopped_harness):
    server = stopped_harness.server
    server.env = {name: value for name, value in server.env.items() if not name.startswith("COPILOT_")}
    server.start()
    session = server.wait_for_state(stopped_harness.open(), "blocked", TIMEOUT_SECONDS)
    assert session["status"]["request"]["kind"] == "auth"


def test_a_file_and_a_long_command_are_allowed_from_the_inbox_at_60_columns(run):
    terminal = run.follow(run.harness.open(cols=60, rows=30, permission_mode="manual"), run.harness.cli.ready)
    files = [run.folder / f"a-file-with-a-name-that-wraps-{number}" for number in range(5)]
    command = f"touch {' '.join(file.name for file in files[2:])}\ntouch {files[1].name}"
    create = held(Call("create", {"path": str(files[0]), "file_text": "hi"}))
    terminal.begin_turn(create, touch := held(run.controls.permission.call(command)), last := reply())
    for call in (create, touch):
        terminal.status.expect("blocked", terminal.release(call))
        terminal.allow()
        terminal.status.expect("working", 0)
    terminal.end_turn(last)
    assert all(file.exists() for file in files)
    assert run.final_faults() == []


def test_a_retry_an_allowed_command_and_a_nested_run_all_stay_working(run):
    terminal = run.follow(run.harness.open(permission_mode="bypass"), run.harness.cli.ready)
    conversation = terminal.status.session["conversation_id"]
    run.harness.model.script(nested := unique("Count the ships"), count := Say("Three ships."))
    prompt = terminal.begin_turn(failure := held(Fail(500, "The scripted fault")))
    # It hides its provider's key from the commands that it runs.
    command = f"COPILOT_PROVIDER_BASE_URL={run.harness.model.url}/v1 copilot --prompt '{nested}'"
    run.harness.model.script(prompt, run.controls.permission.call(command), last := reply())
    failure.finish.set()
    terminal.requested(count)
    terminal.end_turn(last)
    assert {update.session["conversation_id"] for update in terminal.status.updates} == {conversation}
    assert run.final_faults() == []


@pytest.mark.parametrize("ending", [Say("Three ships."), Fail(400, "The scripted fault")], ids=["done", "failed"])
def test_a_background_subagent_keeps_the_session_working_until_its_parent_has_the_result(run, ending):
    run.harness.model.script(task := unique("Count the ships"), report := held(ending))
    terminal = run.open()
    call = held(Call("task", TASK | {"prompt": task, "mode": "background"}))
    terminal.begin_turn(call, said := Say(unique("It is in hand")))
    terminal.release(call)
    terminal.shows(said.text)
    terminal.pause()
    terminal.status.check("it is listed", lambda session: session["subagents"][0]["title"] == TASK["description"])
    terminal.status.expect("done", terminal.release(report))
    assert terminal.status.session["subagents"] == []
    assert run.final_faults() == []


@pytest.mark.parametrize("command", ["/clear", "/new"])
def test_a_restart_straight_after_a_clear_starts_a_new_conversation(run, command):
    terminal = run.open()
    cleared_prompt, _ = terminal.turn()
    terminal.status.check("it has Copilot's title", lambda session: session["title"] == cleared_prompt)
    terminal.command(command)
    terminal.status.allow("idle")
    terminal.stops_showing(cleared_prompt)
    terminal.post("restart").raise_for_status()
    terminal.status.expect("unknown", 0)
    terminal.starts()
    assert cleared_prompt not in terminal.turn()[1].text
    assert run.final_faults() == []


def test_a_named_conversation_resumes_in_its_mode_until_it_is_gone(run):
    terminal = run.follow(run.harness.open(title="Night watch", permission_mode="bypass"), "Allow All · / commands")
    prompt, _ = terminal.turn()
    assert "name: Night watch" in (folder_of(terminal) / "workspace.yaml").read_text()
    terminal.post("restart").raise_for_status()
    terminal.starts()
    assert terminal.turn()[1].has_prompt(prompt)
    wait_until(lambda: terminal.status.session["usage"]["output_tokens"] == 20)
    assert run.final_faults() == []

    terminal.post("park").raise_for_status()
    shutil.rmtree(folder_of(terminal))
    assert terminal.post("restart").json()["error"]["code"] == "conversation_lost"
