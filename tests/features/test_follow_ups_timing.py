from datetime import timedelta

import pytest

from termyard.features.prompts.follow_ups import Queue, reason_to_hold, seconds_to_wait
from termyard.model.status import Source, State, Status
from termyard.sessions.model import StatusChange
from tests.support.desk import Desk
from tests.support.signals import START


def verdict(story, after=5, *, has_launch_prompt=False):
    """States, a second apart. At `+` one is queued, and at `>` one is sent."""
    record = Desk("claude").record
    record.run.has_launch_prompt = has_launch_prompt
    for second, word in enumerate(story.split()):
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
    ("story", "after", "expected"),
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
def test_what_has_happened_since_decides(story, after, expected):
    assert verdict(story, after) == expected


@pytest.mark.parametrize(
    ("story", "after", "expected"),
    [("unknown + idle", 5, "waits"), ("unknown + idle working done", 1, "due"), ("unknown + idle", 31, "due")],
)
def test_the_turn_of_a_launch_prompt_comes_first(story, after, expected):
    assert verdict(story, after, has_launch_prompt=True) == expected
