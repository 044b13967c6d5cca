"""Properties of the reducer that hold for any order of signals."""

from datetime import timedelta

from hypothesis import given
from hypothesis import strategies as st

from termyard.model import signals as facts
from termyard.model.dialog import Dialog
from termyard.model.status import RequestKind, Source, State
from termyard.status.reducer import reduce
from termyard.status.tracked import TrackedStatus
from tests.support.signals import START, bash, deliver, hook, play, signals_of

keys, kinds = st.sampled_from(["a", "b"]), st.sampled_from(RequestKind)
dialogs = st.builds(Dialog, summary=keys, subject=keys, allow=st.none() | keys, is_startup=st.booleans())
any_fact = st.one_of(
    st.sampled_from(
        [facts.Started(), facts.Exited(), facts.AgentLeft(), facts.Ready(), facts.Prompted(), facts.BackAtPrompt()]
    ),
    st.builds(facts.StateReported, st.sampled_from([state for state in State if state is not State.EXITED])),
    st.builds(facts.Finished, st.sampled_from([State.DONE, State.ERROR, State.IDLE])),
    st.builds(facts.Progressed, st.none() | keys),
    st.builds(facts.Asked, kinds, st.none() | keys, detail=st.just("") | keys, outlasts_turn=st.booleans()),
    st.builds(facts.SubagentStarted, keys, st.booleans()),
    st.builds(facts.Closed, keys),
    st.builds(facts.DialogShown, st.none() | dialogs),
)
times = st.integers(0, 20).map(lambda seconds: START + timedelta(seconds=seconds))
any_signal = st.builds(facts.Signal, any_fact, st.sampled_from(Source), times, st.just("") | keys, st.none() | keys)

ENDINGS = {
    "Stop": State.DONE,
    "StopFailure": State.ERROR,
    "PreToolUse": State.WORKING,
    "PermissionRequest": State.BLOCKED,
}
NOISE = [
    hook("Notification", None, notification_type="idle_prompt"),
    hook("SubagentStop", None, agent_id="child"),
    hook("Stop", "childs", agent_id="child"),
    hook("StopFailure", "childs", agent_id="child"),
    hook("PostToolUse", None, agent_id="child", **bash("make 0")),
    hook("SessionStart", None, source="compact"),
]


@st.composite
def conversations(draw):
    """The hooks of some turns, the last of which may be under way, and the state that is true after them."""
    events, turns = [], draw(st.integers(1, 3))
    for turn in map(str, range(turns)):
        events.append(hook("UserPromptSubmit", turn))
        for number in range(draw(st.integers(0, 3))):
            names = ["PreToolUse", *["PermissionRequest"] * draw(st.booleans()), "PostToolUse"]
            events += [hook(name, turn, **bash(f"make {number}")) for name in names]
        ending = draw(st.sampled_from(list(ENDINGS) if turn == str(turns - 1) else ["Stop", "StopFailure"]))
        events.append(hook(ending, turn, **bash("make 0")))
    return events, ENDINGS[ending]


@given(st.lists(any_signal, max_size=20))
def test_any_signals_leave_a_consistent_status(sequence):
    tracked = TrackedStatus.initial(START)
    for signal in sequence:
        was_exited, tracked = tracked.status.state is State.EXITED, reduce(tracked, signal)
        assert (tracked.status.request is not None) == (tracked.status.state in (State.BLOCKED, State.WAITING))
        assert reduce(tracked, signal).status.state is tracked.status.state, "a repeat changes nothing"
        if was_exited and signal.fact != facts.Started():
            assert tracked.status.state is State.EXITED
    assert TrackedStatus.model_validate_json(tracked.model_dump_json()) == tracked


@given(conversations(), st.data())
def test_late_repeated_and_reordered_hooks_end_in_the_true_state(conversation, data):
    events, state = conversation
    signals = list(signals_of(events))
    repeats = data.draw(st.lists(st.sampled_from(signals), max_size=5))
    assert deliver(data.draw(st.permutations(signals + repeats))).status.state is state


@given(conversations(), st.data())
def test_an_older_hook_changes_nothing_after_the_newest(conversation, data):
    signals = list(signals_of(conversation[0]))
    tracked = deliver(signals)
    for late in data.draw(st.permutations(signals)):
        assert reduce(tracked, late).status == tracked.status


@given(conversations(), st.data())
def test_reminders_and_subagents_change_no_state(conversation, data):
    events = conversation[0][: data.draw(st.integers(1, len(conversation[0])))]
    noise = data.draw(st.lists(st.sampled_from(NOISE), min_size=1, max_size=5))
    assert play(*events, *noise).status == play(*events).status


@given(conversations(), st.data())
def test_no_late_signal_revives_an_interrupted_turn(conversation, data):
    events = [event for event in conversation[0] if event["prompt_id"] == "0"]
    cut = data.draw(st.integers(1, len(events) - 1))
    trailing = data.draw(st.lists(st.sampled_from(events), max_size=8))
    assert play("state=working", *events[:cut], "state=idle", *trailing).status.state is State.IDLE
