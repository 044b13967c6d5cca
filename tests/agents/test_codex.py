"""Codex tests beyond the status matrix: other dialogs, other threads, the user's own flags, and restarts."""

import json

import pytest

from tests.agents.clis import codex
from tests.agents.controls import DOWN, ENTER
from tests.agents.harness import REPLY, TIMEOUT_SECONDS
from tests.agents.install import write
from tests.agents.model_steps import Call, Fail, Say
from tests.agents.scenarios.terminal import held, reply, unique
from tests.agents.user_files import project
from tests.support.wait import wait_until

pytestmark = pytest.mark.timeout(240)

escalated = codex.CONTROLS.permission.call


@pytest.fixture
def agent():
    return "codex"


def assert_statuses_correct(run):
    assert run.final_faults() == [], run.report()


def restart(terminal, **choices):
    terminal.post("restart", **choices).raise_for_status()
    terminal.starts()


def test_start_up_dialogs_are_blocked_and_left_to_the_user(harness, tmp_path):
    (tmp_path / ".git").mkdir()
    write(tmp_path / ".git" / "HEAD", "ref: refs/heads/main\n")
    launches = {
        "trust": {"cwd": str(tmp_path)},
        "newer model": {"cwd": str(project(harness.server)), "model": "gpt-5.5"},
    }
    for words, options in launches.items():
        id = harness.server.open("codex", **options)["id"]
        wait_until(lambda id=id, words=words: words in harness.server.session(id)["status"]["reason"], TIMEOUT_SECONDS)
        request = harness.server.wait_for_state(id, "blocked")["status"]["request"]["id"]
        response = harness.server.api.post(f"/api/sessions/{id}/answer", json={"request": request, "decision": "allow"})
        assert response.json()["error"]["code"] == "not_answerable"
        harness.close_sessions()


def test_a_patch_and_a_command_too_long_for_its_dialog_are_allowed_from_the_inbox(run):
    patch = "*** Begin Patch\n*** Add File: notes/a-long-name-that-has-to-wrap.txt\n+Lit\n*** End Patch"
    (run.folder / "notes").mkdir()
    script = "\n".join(f"echo line {number} >> long.txt" for number in range(40))
    terminal = run.follow(run.harness.open(cols=40, rows=30, **run.controls.launch), run.harness.cli.ready)
    diff = f"Create {run.folder}/notes/a-long-name-that-has-to-wrap.txt\n@@ -0,0 +1,1 @@\n+Lit"
    calls = {diff: held(Call("exec_command", {"cmd": f"apply_patch <<'EOF'\n{patch}\nEOF"}))}
    calls[script] = held(escalated(script))
    terminal.begin_turn(*calls.values(), last := reply())
    for detail, call in calls.items():
        terminal.status.expect("blocked", terminal.release(call))
        assert terminal.status.check("it shows all", lambda now, all=detail: now["status"]["request"]["detail"] == all)
        terminal.allow()
        terminal.status.expect("working", terminal.stops_showing("Would you like"))
    terminal.end_turn(last)
    assert (run.folder / "notes" / "a-long-name-that-has-to-wrap.txt").read_text() == "Lit\n"
    assert len((run.folder / "long.txt").read_text().splitlines()) == 40
    assert_statuses_correct(run)


def test_automatic_review_is_not_blocked_and_survives_a_restart(run):
    terminal = run.follow(run.harness.open(permission_mode="auto"), run.harness.cli.ready)
    prompt = terminal.begin_turn(call := held(escalated("true")), last := reply())
    terminal.release(call)
    terminal.shows("Request denied")  # The scripted model gives the reviewer no verdict.
    terminal.end_turn(last)
    restart(terminal)
    _, request = terminal.turn()
    assert request.has_prompt(prompt)
    assert run.harness.cli.modes["auto"] in request.text
    assert_statuses_correct(run)


def test_a_subagent_that_fails_or_is_viewed_does_not_change_its_parent(run):
    task = unique("Count the gulls")
    run.harness.model.script(task, failure := held(Fail(400, "The scripted fault")))
    terminal = run.open()
    prompt = terminal.begin_turn(call := held(run.controls.subagent.call(task)), last := Say(unique("In hand")))
    terminal.release(call)
    terminal.shows(last.text)
    terminal.status.check("it has the task as title", lambda session: session["subagents"][0]["title"] == task)
    terminal.status.expect("done", terminal.release(failure))

    terminal.command("/subagents")
    terminal.shows("Select an agent")
    terminal.press((DOWN, ENTER))
    terminal.shows(failure.message)
    terminal.status.allow("error", "idle")
    restart(terminal)
    assert terminal.turn()[1].has_prompt(prompt)
    assert_statuses_correct(run)


def test_a_restart_straight_after_a_clear_starts_a_new_conversation(run):
    terminal = run.open()
    cleared_prompt, _ = terminal.turn()
    terminal.status.check("it has the conversation's name", lambda session: session["title"] == cleared_prompt)
    terminal.command("/clear")
    terminal.status.check("it has nothing to resume", lambda session: not session["can_resume"])
    terminal.post("restart").raise_for_status()
    terminal.shows(run.harness.cli.ready)
    assert cleared_prompt not in run.harness.turn(terminal.id, unique("Begin again")).text
    assert run.faults == []


def test_a_resume_that_fails_is_shown(run):
    terminal, server = run.open(), run.harness.server
    terminal.turn()
    terminal.post("park").raise_for_status()
    (transcript,) = server.home.glob(f".codex/sessions/**/*{terminal.status.session['conversation_id']}.jsonl")
    transcript.write_text("damaged\n")
    terminal.post("restart").raise_for_status()
    assert "could not be resumed" in server.wait_for_state(terminal.id, "exited")["status"]["reason"]


def test_a_nested_run_is_not_taken_for_the_session(run):
    run.harness.model.script(inner := unique("Look around"), answer := Say("Nothing there."))
    terminal = run.follow(run.harness.open(permission_mode="bypass"), run.harness.cli.ready)
    nested = Call("exec_command", {"cmd": f"codex exec --skip-git-repo-check '{inner}'", "yield_time_ms": 30000})
    terminal.begin_turn(call := held(nested), last := reply())
    conversation = terminal.status.session["conversation_id"]
    terminal.release(call)
    assert answer.text in terminal.requested(last).results[-1]
    terminal.end_turn(last)
    assert terminal.status.session["conversation_id"] == conversation
    assert_statuses_correct(run)


def test_the_users_hooks_in_flags_and_in_the_config_fire_beside_ours(stopped_harness):
    server = stopped_harness.server
    by_config, by_flag = codex.add_trusted_hook(server), server.root / "flag-hook-fired"
    hook = f'hooks.Stop=[{{hooks=[{{type="command",command="touch {by_flag}"}}]}}]'
    digest = codex.hook_hash("Stop", f"touch {by_flag}")
    trust = f'hooks.state={{"/<session-flags>/config.toml:stop:0:0"={{trusted_hash="{digest}"}}}}'
    server.configure(f"[defaults.codex]\nargs = {json.dumps(['-c', hook, f'--config={trust}'])}")
    server.start()
    stopped_harness.model.script("light the lamp", Say(REPLY))
    id = stopped_harness.open(prompt="light the lamp")
    # Of all our sources, only the Stop hook puts the reply there.
    wait_until(lambda: server.session(id)["status"]["reason"] == REPLY, TIMEOUT_SECONDS, lambda: server.screen(id))
    wait_until(lambda: by_config.exists() and by_flag.exists())
