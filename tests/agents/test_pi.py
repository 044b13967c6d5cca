"""Pi tests beyond the status matrix: its trust dialog, retries, names, restarts, a nested run and slow tools."""

import time
from contextlib import closing

import pytest

from tests.agents.harness import TIMEOUT_SECONDS
from tests.agents.install import write
from tests.agents.model_steps import Call, Fail, Say
from tests.agents.scenarios.run import ScenarioRun
from tests.agents.scenarios.terminal import held, reply, unique
from tests.support.wait import wait_until

pytestmark = pytest.mark.timeout(240)

GAVE_UP_WAITING = "MCP servers are still connecting"


@pytest.fixture
def agent():
    return "pi"


def transcript(terminal):
    conversation = terminal.status.session["conversation_id"]
    (path,) = terminal.harness.server.home.glob(f".pi/agent/sessions/*/*_{conversation}.jsonl")
    return path


def test_the_trust_dialog_is_blocked_and_left_to_the_user(harness, tmp_path):
    write(tmp_path / ".pi" / "settings.json", {})
    id = harness.server.open("pi", cwd=str(tmp_path))["id"]
    request = harness.server.wait_for_state(id, "blocked", TIMEOUT_SECONDS)["status"]["request"]
    assert request["summary"] == "Trust project folder?"
    response = harness.server.api.post(
        f"/api/sessions/{id}/answer", json={"request": request["id"], "decision": "allow"}
    )
    assert response.json()["error"]["code"] == "not_answerable"


def test_an_error_that_is_retried_stays_working(run):
    terminal = run.open()
    prompt = terminal.begin_turn(failure := held(Fail(500, "The scripted fault")))
    run.harness.model.script(prompt, last := reply())
    terminal.release(failure)
    terminal.end_turn(last)
    assert run.final_faults() == [], run.report()


def test_a_rename_in_pi_or_in_termyard_reaches_the_other(run):
    terminal, server = run.open(), run.harness.server
    terminal.command("/name Named in Pi")
    terminal.status.check("it takes Pi's name", lambda session: session["title"] == "Named in Pi")
    server.api.patch(f"/api/sessions/{terminal.id}", json={"title": "Named in Termyard"}).raise_for_status()
    terminal.turn()
    wait_until(lambda: "Named in Termyard" in transcript(terminal).read_text())
    assert terminal.status.session["usage"]["context_window"] == 128_000
    assert run.final_faults() == [], run.report()


def test_a_restart_straight_after_a_clear_starts_a_new_conversation(run):
    terminal = run.open()
    cleared_prompt, _ = terminal.turn()
    terminal.command("/new")
    terminal.status.check("it has nothing to resume", lambda session: not session["can_resume"])
    terminal.post("restart").raise_for_status()
    assert cleared_prompt not in run.harness.turn(terminal.id, unique("Begin again")).text
    assert run.faults == []


def test_a_resume_that_fails_is_shown(run):
    terminal = run.open()
    terminal.turn()
    terminal.post("park").raise_for_status()
    transcript(terminal).write_text("damaged\n")
    terminal.post("restart").raise_for_status()
    assert "could not be resumed" in run.harness.server.wait_for_state(terminal.id, "exited")["status"]["reason"]


def test_a_nested_run_with_our_extension_is_not_taken_for_the_session(run):
    run.harness.model.script(inner := unique("Look around"), answer := Say("Nothing there."))
    terminal = run.open()
    command = f"""pi --extension "$(dirname "$TERMYARD_SESSION_FILE")/termyard.js" --print '{inner}'"""
    terminal.begin_turn(call := held(Call("bash", {"command": command})), last := reply())
    conversation = terminal.status.session["conversation_id"]
    terminal.release(call)
    assert answer.text in terminal.requested(last).results[-1]
    terminal.status.check("it shows the tool", lambda session: inner in session["status"]["reason"])
    terminal.end_turn(last)
    assert terminal.status.session["conversation_id"] == conversation
    assert run.final_faults() == [], run.report()


@pytest.mark.parametrize("ending", ["done", "idle"])
def test_the_status_is_working_while_the_first_prompt_waits_for_an_mcp_server(stopped_harness, ending):
    silent = {"command": "sh", "args": ["-c", "cat > /dev/null"], "exposure": "direct"}
    write(stopped_harness.server.home / ".pi" / "agent" / "mcp.json", {"mcpServers": {"silent": silent}})
    with closing((run := ScenarioRun(stopped_harness.start())).feed):
        terminal = run.open()
        run.harness.model.script(prompt := unique("Tend the lamp"), last := reply())
        terminal.post("prompt", text=prompt).raise_for_status()
        terminal.status.expect("working", time.monotonic())
        assert GAVE_UP_WAITING not in terminal.screen
        if ending == "idle":
            terminal.press(run.controls.interrupt)
        terminal.shows(GAVE_UP_WAITING)
        last.finish.set()
        terminal.status.expect(ending, time.monotonic())
        assert run.final_faults() == [], run.report()
