"""A session's status when the wall clock is set back or forward."""

import json
import time
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest

from termyard.agents.backends.claude.transcript import TRANSCRIPTS
from termyard.agents.transcripts.tail import TranscriptTail
from termyard.model import clock
from tests.support.claude_records import prompt
from tests.support.clock import set_clock_back
from tests.support.signals import bash, hook
from tests.support.status_harness import StatusHarness

STEP = timedelta(minutes=10)


@pytest.fixture
def wall(monkeypatch):
    """The wall clock that the server sees. It is off by `wall.shift`."""
    wall = SimpleNamespace(shift=timedelta(), monotonic=time.monotonic)
    wall.time = lambda: time.time() + wall.shift.total_seconds()
    wall.now = lambda: datetime.now(UTC) + wall.shift
    monkeypatch.setattr(clock, "time", wall)
    for name, value in vars(clock.SteadyClock()).items():
        monkeypatch.setattr(clock.CLOCK, name, value)
    return wall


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
    sent_at, wall.shift = wall.now(), -STEP
    ended_at = wall.now()
    harness.hook(hook("PreToolUse", **bash("make")), time=sent_at)
    harness.hook(hook("Stop"), time=ended_at)
    assert harness.record.status.state == "done"


def test_a_step_forward_uses_up_no_time_out(wall):
    began = clock.now()
    wall.shift = STEP
    assert clock.elapsed(began) < STEP / 2 < clock.now() - began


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
