from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from termyard.agents.backends.claude.hooks import translate_hook
from termyard.model.signals import Asked, Declared, Exited, Progressed, Prompted, Ready, Signal, Started, Withdrawn
from termyard.model.status import RequestKind, Source, State
from termyard.status.reducer import Tracked, mark_seen, reduce
from termyard.status.reports import read_report

START = datetime(2030, 1, 1, tzinfo=UTC)
BASH = {"tool_name": "Bash", "tool_input": {"command": "make"}}
QUESTION = {"tool_name": "AskUserQuestion", "tool_input": {"questions": [{"question": "Which?"}]}}
SUBAGENT = {"background_tasks": [{"type": "subagent"}]}


def hook(name, turn="one", **fields):
    return {"hook_event_name": name, "prompt_id": turn, **fields}


PROMPT, ASK, STOP = hook("UserPromptSubmit"), hook("PermissionRequest", **BASH), hook("Stop")


def play(*events, tracked=None):
    """Claude Code's hook payloads and the bodies of OSC 7501 reports, one a second."""
    tracked = tracked or Tracked.fresh(START)
    for second, event in enumerate(events, 1):
        at = tracked.status.since + timedelta(seconds=second)
        if isinstance(event, str):
            tracked = reduce(tracked, read_report(event, at))
        elif (meaning := translate_hook(event, None)).fact:
            tracked = reduce(tracked, Signal(meaning.fact, Source.HOOK, at, meaning.detail, meaning.turn))
    return tracked


SCENARIOS = {
    "start": ([hook("SessionStart", None, source="startup")], State.IDLE),
    "start that a first prompt overtook": (["state=working", hook("SessionStart", None)], State.WORKING),
    "turn": ([PROMPT, hook("PreToolUse", **BASH)], State.WORKING),
    "permission": ([PROMPT, ASK], State.BLOCKED),
    "approval in the terminal": ([PROMPT, ASK, "state=blocked", "state=working"], State.WORKING),
    "approval seen only in hooks": ([PROMPT, ASK, hook("PostToolUse", **BASH)], State.WORKING),
    "another tool ends during a dialog": ([PROMPT, ASK, hook("PostToolUse", tool_name="Read")], State.BLOCKED),
    "esc at a dialog": ([PROMPT, ASK, "state=idle"], State.IDLE),
    "hooks that trail an interrupt": ([PROMPT, "state=idle", hook("PreToolUse", **BASH), ASK, STOP], State.IDLE),
    "next turn after an interrupt": ([PROMPT, "state=idle", hook("UserPromptSubmit", "two")], State.WORKING),
    "stop of an earlier turn": ([PROMPT, hook("UserPromptSubmit", "two"), STOP], State.WORKING),
    "idle reminder": ([PROMPT, STOP, hook("Notification", notification_type="idle_prompt")], State.DONE),
    "question with permissions bypassed": ([PROMPT, hook("PreToolUse", **QUESTION)], State.WAITING),
    "answered question": (
        [PROMPT, hook("PreToolUse", **QUESTION), hook("PostToolUse", tool_name="AskUserQuestion")],
        State.WORKING,
    ),
    "stop while a subagent runs": ([PROMPT, hook("Stop", **SUBAGENT)], State.WORKING),
    "stop while a subagent asks": ([PROMPT, ASK | {"agent_id": "a"}, hook("Stop", **SUBAGENT)], State.BLOCKED),
    "subagent's own report": (["state=working", "state=done:id=a", "state=clear:id=a"], State.WORKING),
    "start-up dialog": (["state=idle", "state=blocked:id=trust"], State.BLOCKED),
    "answered start-up dialog": (["state=blocked:id=trust", "state=clear:id=trust"], State.UNKNOWN),
    "failure": ([PROMPT, hook("StopFailure", error="rate_limit")], State.ERROR),
    "progress after a failure": ([PROMPT, hook("StopFailure"), hook("PreToolUse", **BASH)], State.WORKING),
    "compaction": ([PROMPT, hook("SessionStart", None, source="compact")], State.WORKING),
    "clear": ([PROMPT, STOP, hook("SessionStart", None, source="clear")], State.IDLE),
}


@pytest.mark.parametrize(("events", "state"), SCENARIOS.values(), ids=SCENARIOS)
def test_scenario(events, state):
    assert play(*events).status.state is state


@pytest.mark.parametrize("order", [(ASK, "state=blocked:msg=b2s="), ("state=blocked:msg=b2s=", ASK)])
def test_a_hook_and_a_report_of_one_dialog_make_one_request(order):
    first = play(PROMPT, order[0])
    both = play(order[1], tracked=mark_seen(first))

    assert len(both.requests) == 1
    assert (both.status.request.id, both.status.request.summary) == (first.status.request.id, "Bash: make")
    assert not both.status.unread


def test_a_second_word_of_the_same_ending_is_no_news():
    seen = mark_seen(play(PROMPT, "state=done"))
    status = play(hook("Stop", last_assistant_message="Finished."), tracked=seen).status
    assert (status.unread, status.since, status.reason) == (False, seen.status.since, "Finished.")


def test_a_hook_from_before_the_present_state_does_not_change_it():
    done = play("state=working", "state=done")
    assert reduce(done, Signal(Prompted(), Source.HOOK, START)) == done


keys, kinds = st.sampled_from(["a", "b"]), st.sampled_from(RequestKind)
facts = st.one_of(
    st.sampled_from([Started(), Exited(), Ready(), Prompted()]),
    st.builds(Declared, st.sampled_from([state for state in State if state is not State.EXITED])),
    st.builds(Progressed, st.none() | keys),
    st.builds(Asked, kinds, st.none() | keys),
    st.builds(Withdrawn, keys),
)
times = st.integers(0, 20).map(lambda seconds: START + timedelta(seconds=seconds))
signals = st.builds(Signal, facts, st.sampled_from(Source), times, st.sampled_from(["", "x"]), st.none() | keys)


@given(st.lists(signals, max_size=20))
def test_any_signals_leave_a_consistent_status(sequence):
    tracked = Tracked.fresh(START)
    for signal in sequence:
        was_exited, tracked = tracked.status.state is State.EXITED, reduce(tracked, signal)
        assert (tracked.status.request is not None) == (tracked.status.state in (State.BLOCKED, State.WAITING))
        assert reduce(tracked, signal).status == tracked.status, "a repeat changes nothing"
        if was_exited and signal.fact != Started():
            assert tracked.status.state is State.EXITED
    assert Tracked.model_validate_json(tracked.model_dump_json()) == tracked
