"""Gemini tests beyond the status matrix: two in one folder, a shell, silent dialogs, and `termyard integrate`."""

import pytest

from tests.agents.controls import ENTER
from tests.agents.harness import REPLY, TIMEOUT_SECONDS
from tests.agents.install import write
from tests.agents.model_steps import Say
from tests.agents.scenarios import SCENARIOS
from tests.agents.scenarios.terminal import held, reply, unique
from tests.agents.user_files import project
from tests.support.wait import wait_until

pytestmark = pytest.mark.timeout(240)


@pytest.fixture
def agent():
    return "gemini"


@pytest.fixture
def integrated(run):
    assert "Wrote" in run.harness.server.run("integrate", "gemini").stdout
    yield run
    assert "Removed" in run.harness.server.run("integrate", "gemini", "--remove").stdout


def assert_statuses_correct(run):
    assert run.final_faults() == [], run.report()


def clear(terminal, prompt):
    terminal.command("/clear")
    terminal.stops_showing(prompt)


def sources(terminal):
    return {update.session["status"]["source"] for update in terminal.status.updates}


def type_into_shell(run):
    server = run.harness.server
    id = server.open_shell(cwd=str(run.folder), cols=100, rows=30)["id"]
    server.type(id, "gemini\r")
    return run.follow(id, run.harness.cli.ready)


def test_two_sessions_in_one_folder_each_keep_their_own_conversation_through_a_clear(run):
    first, second = terminals = run.open(), run.open()
    for terminal, prompt in [(terminal, terminal.turn()[0]) for terminal in terminals]:
        clear(terminal, prompt)
    # In the other order, so that neither the newest file nor the oldest is the answer.
    prompts = {terminal: terminal.turn()[0] for terminal in (second, first)}

    for terminal, prompt in prompts.items():
        id = terminal.status.session["conversation_id"]
        (transcript,) = run.harness.server.home.glob(f".gemini/tmp/*/chats/session-*-{id[:8]}.jsonl")
        assert prompt in transcript.read_text()

    # Its second clear is logged under the id of its launch too.
    kept = second.status.session["conversation_id"]
    clear(first, prompts[first])
    first.post("restart").raise_for_status()
    first.starts()
    assert prompts[first] not in first.turn()[1].text
    assert second.status.session["conversation_id"] == kept
    assert_statuses_correct(run)


def test_gemini_started_in_a_shell_has_a_status_and_can_be_answered(run):
    terminal, made = type_into_shell(run), run.folder / "by-hand"
    terminal.begin_turn(call := held(run.controls.permission.call(f"touch {made.name}")), last := reply())
    terminal.status.expect("blocked", terminal.release(call))
    assert terminal.answerable_request()["summary"] == f"Shell: touch {made.name}"
    terminal.allow()
    terminal.status.expect("working", 0)
    terminal.status.expect("idle", terminal.release(last))  # Its title can't say how the turn has ended.
    terminal.command("/quit")
    terminal.status.expect("unknown", 0)
    assert made.exists()
    assert_statuses_correct(run)


def test_a_command_that_has_gone_quiet_is_still_working(run):
    """After 30 s without output, Gemini's title says that action is required."""
    terminal, server = run.open(), run.harness.server
    terminal.begin_turn(call := held(run.controls.permission.call("echo begun; sleep 35; touch late")), Say(REPLY))
    terminal.status.expect("blocked", terminal.release(call))
    terminal.status.expect("working", terminal.press(run.controls.permission.approve))
    terminal.status.expect("done", terminal.shows(REPLY))
    assert (project(server) / "late").exists()
    assert_statuses_correct(run)


def test_escape_during_a_command_or_a_subagent_ends_the_turn(run):
    terminal, task = run.open(), unique("Count the ships")
    terminal.begin_turn(call := held(run.controls.permission.call("touch begun; sleep 600")))
    terminal.status.expect("blocked", terminal.release(call))
    terminal.status.expect("working", terminal.press(run.controls.permission.approve))
    wait_until((run.folder / "begun").exists)
    terminal.status.expect("idle", terminal.press(run.controls.interrupt))
    terminal.pause()

    run.harness.model.script(task, report := reply())
    terminal.begin_turn(call := held(run.controls.subagent.call(task)))
    terminal.release(call)
    terminal.requested(report)
    terminal.status.expect("idle", terminal.press(run.controls.interrupt))
    assert_statuses_correct(run)


@pytest.mark.parametrize("prompt", [None, "Light the lamp"])
def test_the_trust_dialog_is_left_to_the_user(harness, tmp_path, prompt):
    server = harness.server
    trusted = (server.home / ".gemini" / "trustedFolders.json").read_text()
    id = server.open("gemini", cwd=str(tmp_path), prompt=prompt)["id"]
    request = server.wait_for_state(id, "blocked", TIMEOUT_SECONDS)["status"]["request"]
    assert request["summary"] == "Do you trust this folder?"
    answer = server.api.post(f"/api/sessions/{id}/answer", json={"request": request["id"], "decision": "allow"})
    assert answer.json()["error"]["code"] == "not_answerable"

    try:
        server.type(id, ENTER)
        # It starts itself anew, with the same arguments, and answers the prompt before that or after it.
        at_rest = ("idle", "done") if prompt else ("idle",)
        wait_until(lambda: server.session(id)["status"]["state"] in at_rest, TIMEOUT_SECONDS, lambda: server.screen(id))
        request = harness.turn(id, "Trim the wick")
        assert prompt is None or request.has_prompt(prompt)
        server.wait_for_state(id, "done")
    finally:
        write(server.home / ".gemini" / "trustedFolders.json", trusted)


def test_a_conversation_that_it_cannot_find_is_a_failed_resume(run):
    terminal, server = run.open(), run.harness.server
    terminal.turn()
    terminal.post("park").raise_for_status()
    id = terminal.status.session["conversation_id"]
    (transcript,) = server.home.glob(f".gemini/tmp/*/chats/session-*-{id[:8]}.jsonl")
    transcript.write_text(transcript.read_text().replace(id, "another"))

    terminal.post("restart").raise_for_status()
    terminal.shows("Error resuming session")
    assert "could not be resumed" in server.wait_for_state(terminal.id, "exited")["status"]["reason"]


@pytest.mark.parametrize("scenario", ["plain_turn", "approved", "denied", "question", "api_error", "clear"])
def test_a_scenario_passes_with_integrated_hooks(integrated, scenario):
    SCENARIOS[scenario](integrated)
    assert_statuses_correct(integrated)
    assert "hook" in sources(integrated.terminals[0])


def test_integrated_gemini_in_a_shell_reports_done(integrated):
    type_into_shell(integrated).turn()
    assert_statuses_correct(integrated)


def test_a_nested_run_of_integrated_gemini_changes_neither_status_nor_conversation(integrated):
    terminal, task = integrated.open(), unique("Count the ships")
    conversation = terminal.status.session["conversation_id"]
    integrated.harness.model.script(task, Say("Three ships."))
    command = f"""gemini -p '{task}' && echo "hook is $TERMYARD_HOOK" """
    terminal.begin_turn(call := held(integrated.controls.permission.call(command)), last := reply())
    terminal.status.expect("blocked", terminal.release(call))
    terminal.shows(integrated.controls.permission.dialog)  # Its hook comes before its dialog.
    terminal.pause()
    terminal.status.expect("working", terminal.press(integrated.controls.permission.approve))

    (result,) = terminal.requested(last).results
    assert "Three ships." in result
    assert "hook is /" in result
    terminal.pause()
    terminal.end_turn(last)
    assert {update.session["conversation_id"] for update in terminal.status.updates} == {conversation}
    assert_statuses_correct(integrated)
