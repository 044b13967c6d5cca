"""When a queued follow-up is due, has to wait, or is held."""

from datetime import timedelta

import pytest

from termyard.features.prompts.follow_ups import Queue, reason_to_hold, seconds_to_wait, seconds_until_prompt_turn
from termyard.model.status import Source, State, Status
from termyard.sessions.model import StatusChange
from tests.support.signals import START
from tests.support.status_harness import StatusHarness


def decision(history, after=5, *, has_launch_prompt=False):
    """Plays `history`, which is states a second apart. At `+` a follow-up is queued, and at `>` one is sent."""
    record = StatusHarness("claude").record
    record.run.has_launch_prompt = has_launch_prompt
    for second, word in enumerate(history.split()):
        at = START + timedelta(seconds=second)
        if word in "+>":
            queue = Queue.from_now(record).replace(sent_at=at if word == ">" else None)
        else:
            record.timeline.append(StatusChange(at=at, state=State(word), source=Source.HOOK, reason=""))
            status = Status(state=State(word), source=Source.HOOK, reason="", since=at)
            record.tracked = record.tracked.replace(status=status)
    now = at + timedelta(seconds=after)
    seconds = seconds_to_wait(queue, record, now)
    return reason_to_hold(queue, record, now) or ("due" if seconds is not None and seconds <= 0 else "waits")


@pytest.mark.parametrize(
    ("history", "after", "expected"),
    [
        ("working idle +", 5, "due"),
        ("unknown + blocked idle", 5, "due"),
        ("working + idle", 0.5, "waits"),
        ("working + idle done", 5, "due"),
        ("working + done idle", 5, "due"),
        ("working + blocked idle", 5, "interrupted"),
        ("working + idle working done", 5, "interrupted"),
        ("working + error working done", 5, "failed"),
        ("working + exited", 5, "exited"),
        ("done >", 5, "waits"),
        ("done >", 31, "no_turn"),
        ("done > working", 3600, "waits"),
        ("done > working done", 3600, "due"),
    ],
)
def test_the_states_since_queueing_decide_whether_a_follow_up_is_sent(history, after, expected):
    assert decision(history, after) == expected


@pytest.mark.parametrize(
    ("history", "after", "expected"),
    [("unknown + idle", 5, "waits"), ("unknown + idle working done", 1, "due"), ("unknown + idle", 31, "due")],
)
def test_the_turn_of_a_launch_prompt_comes_first(history, after, expected):
    assert decision(history, after, has_launch_prompt=True) == expected


@pytest.mark.parametrize(("prompted", "now", "expected"), [(1, 2, 4), (1, 7, 0), (-1, 2, 0)])
def test_the_turn_of_a_prompt_that_the_status_has_yet_to_show_comes_first(prompted, now, expected):
    record = StatusHarness("opencode").record
    record.tracked = record.tracked.replace(status=Status(state=State.DONE, source=Source.HOOK, reason="", since=START))
    prompted_at, at = (START + timedelta(seconds=each) for each in (prompted, now))
    assert seconds_until_prompt_turn(record, prompted_at, at) == expected
