"""A session's status when the wall clock is set back or forward."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from termyard.agents.backends.claude.transcript import TRANSCRIPTS
from termyard.agents.transcripts.tail import TranscriptTail
from termyard.model import clock
from tests.support.claude_records import prompt
from tests.support.clock import fake_wall_clock, set_clock_back
from tests.support.sign_in import change_stopped_database
from tests.support.signals import bash, hook
from tests.support.status_harness import StatusHarness

STEP = timedelta(minutes=10)


@pytest.fixture
def wall(monkeypatch):
    return fake_wall_clock(monkeypatch)


@pytest.mark.parametrize("shift", [-STEP, STEP])
def test_the_next_turn_and_its_request_are_shown(wall, shift):
    harness = StatusHarness("claude")
    for event in (hook("UserPromptSubmit"), hook("Stop")):
        harness.hook(event, time=wall.now())
    wall.shift = shift
    for event in (hook("UserPromptSubmit", "two"), hook("PermissionRequest", "two", **bash("make"))):
        harness.hook(event, time=wall.now())
    assert harness.states == ["working", "done", "working", "blocked"]
    assert abs(harness.record.view().status.since - wall.now()) < STEP / 2


def test_a_hook_from_just_before_the_step_is_still_older_than_the_next(wall):
    harness = StatusHarness("claude")
    harness.hook(hook("UserPromptSubmit"), time=wall.now())
    sent_at = wall.now() - timedelta(seconds=0.5)  # The step is not measured exactly.
    wall.shift = -STEP
    ended_at = wall.now()
    harness.hook(hook("PreToolUse", **bash("make")), time=sent_at)
    harness.hook(hook("Stop"), time=ended_at)
    assert harness.record.status.state == "done"


def test_a_step_forward_uses_up_no_time_out(wall):
    began = clock.now()
    wall.shift = STEP
    assert clock.elapsed(began) < STEP / 2 < clock.now() - began


def test_a_time_out_runs_on_after_each_sleep(wall):
    began = clock.now()
    for night in range(1, 4):
        wall.shift = timedelta(hours=8 * night)
        woke = clock.now()
    later = woke + timedelta(seconds=30)
    for since in (began, woke):
        assert clock.elapsed(since, later).total_seconds() == pytest.approx(30, abs=5)
    assert clock.to_wall(began) == began


def test_a_transcript_record_is_new_by_its_place_even_if_its_time_is_older(tmp_path):
    (file := tmp_path / "projects" / "home" / "id.jsonl").parent.mkdir(parents=True)
    known = json.dumps(prompt("Before")) + "\n"
    read_until = datetime.now(UTC)
    file.write_text(known + json.dumps(prompt("After", timestamp=(read_until - STEP).isoformat())) + "\n")
    update = TranscriptTail(TRANSCRIPTS, tmp_path, "id", read_until, len(known)).read()
    assert [each.prompt for each in update.prompts] == ["After"]


def test_a_step_while_the_server_is_down_leaves_its_sessions_in_order(server):
    shell = server.open_shell()["id"]
    server.hook(shell, {"state": "done"})
    set_clock_back(server, STEP)
    server.hook(shell, {"state": "blocked"})
    status = server.session(shell)["status"]
    assert status["state"] == "blocked"
    assert datetime.fromisoformat(status["since"]) <= datetime.now(UTC)


def test_a_data_folder_from_a_machine_that_booted_later_keeps_its_times(server):
    shell = server.open_shell()
    server.stop()
    moved = "json_set(document, '$.boot', 'other', '$.offset', json_extract(document, '$.offset') + 86400)"
    change_stopped_database(server, f"UPDATE clock SET document = {moved}")
    server.start()
    assert server.session(shell["id"])["created_at"] == shell["created_at"]
