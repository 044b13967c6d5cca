"""The status reducer, scenario by scenario."""

import pytest

from termyard.model.dialog import Dialog
from termyard.model.signals import (
    AgentLeft,
    AnswerSent,
    Asked,
    BackAtPrompt,
    DialogShown,
    Exited,
    Finished,
    Progressed,
    Prompted,
    StateReported,
    SubagentStarted,
)
from termyard.model.status import RequestKind, Source, State
from termyard.status.reducer import mark_seen
from tests.support.signals import bash, deliver, hook, play, signals_of

BASH = bash("make")
QUESTION = {"tool_name": "AskUserQuestion", "tool_input": {"questions": [{"question": "Which?"}]}}
SUBAGENT = {"background_tasks": [{"type": "subagent"}]}
PROMPT, ASK, STOP = hook("UserPromptSubmit"), hook("PermissionRequest", **BASH), hook("Stop")
BUSY_TITLE, ASKING_TITLE = (StateReported(State.WORKING), Source.TITLE), (StateReported(State.BLOCKED), Source.TITLE)
IDLE_TITLE = (BackAtPrompt(), Source.TITLE)
WRITTEN_REPLY = (Finished(State.DONE), Source.TRANSCRIPT)
WRITTEN_FAILURE = (Finished(State.ERROR), Source.TRANSCRIPT)
TRUST = (DialogShown(Dialog(summary="Trust it?", is_startup=True)), Source.SCREEN)
NO_DIALOG = (DialogShown(None), Source.SCREEN)


def dialog(command):
    return DialogShown(Dialog(summary=f"Run {command}", subject=command, allow="y", deny="n")), Source.SCREEN


SCENARIOS = {
    "start": ([hook("SessionStart", None, source="startup")], State.IDLE),
    "start that a first prompt overtook": (["state=working", hook("SessionStart", None)], State.WORKING),
    "turn": ([PROMPT, hook("PreToolUse", **BASH)], State.WORKING),
    "permission": ([PROMPT, ASK], State.BLOCKED),
    "approval in the terminal": ([PROMPT, ASK, "state=blocked", "state=working"], State.WORKING),
    "the same where the turn was reported": (["state=working", ASK, "state=blocked", "state=working"], State.WORKING),
    "the same of a subagent": (["state=working", ASK, "state=blocked:id=a", "state=working"], State.WORKING),
    "approval seen only in hooks": ([PROMPT, ASK, hook("PostToolUse", **BASH)], State.WORKING),
    "another tool ends during a dialog": ([PROMPT, ASK, hook("PostToolUse", tool_name="Read")], State.BLOCKED),
    "esc at a dialog": ([PROMPT, ASK, "state=idle"], State.IDLE),
    "hooks that trail an interrupt": ([PROMPT, "state=idle", hook("PreToolUse", **BASH), ASK, STOP], State.IDLE),
    "the same without turn ids": (
        [(Prompted(), Source.HOOK), (StateReported(State.IDLE), Source.TRANSCRIPT), (Progressed(), Source.HOOK)],
        State.IDLE,
    ),
    "next turn after an interrupt": ([PROMPT, "state=idle", hook("UserPromptSubmit", "two")], State.WORKING),
    "stop of an earlier turn": ([PROMPT, hook("UserPromptSubmit", "two"), STOP], State.WORKING),
    "stop that a hook of the user's overrules": (["state=working", PROMPT, STOP], State.WORKING),
    "idle reminder": ([PROMPT, STOP, hook("Notification", notification_type="idle_prompt")], State.DONE),
    "question seen only in hooks": ([PROMPT, hook("PreToolUse", **QUESTION)], State.WAITING),
    "plan seen only in hooks": ([PROMPT, hook("PreToolUse", tool_name="ExitPlanMode")], State.BLOCKED),
    "question that is refused with no dialog": (["state=working", hook("PreToolUse", **QUESTION)], State.WORKING),
    "the same of a plan": (["state=working", hook("PreToolUse", tool_name="ExitPlanMode")], State.WORKING),
    "answered question": (
        [PROMPT, hook("PreToolUse", **QUESTION), hook("PostToolUse", tool_name="AskUserQuestion")],
        State.WORKING,
    ),
    "request that outlasts its turn": (
        [PROMPT, (Asked(RequestKind.PERMISSION, "a", outlasts_turn=True), Source.HOOK), STOP],
        State.BLOCKED,
    ),
    "stop while a subagent runs": ([PROMPT, hook("Stop", **SUBAGENT)], State.WORKING),
    "stop while a subagent asks": ([PROMPT, ASK | {"agent_id": "a"}, hook("Stop", **SUBAGENT)], State.BLOCKED),
    "subagent's request that needs no dialog": (["state=working", ASK | {"agent_id": "a"}], State.WORKING),
    "subagent's own report": (["state=working", "state=done:id=a", "state=clear:id=a"], State.WORKING),
    "subagent that outlasts the turn": (["state=working", "state=working:id=a", "state=done"], State.WORKING),
    "and then ends": (["state=working", "state=working:id=a", "state=done", "state=clear:id=a"], State.DONE),
    "subagent whose end is never told": ([PROMPT, (SubagentStarted("a"), Source.HOOK), STOP], State.DONE),
    "interrupt with a subagent": (["state=working", "state=working:id=a", "state=idle"], State.IDLE),
    "start-up dialog": (["state=idle", "state=blocked:id=trust"], State.BLOCKED),
    "answered start-up dialog": (["state=blocked:id=trust", "state=clear:id=trust"], State.UNKNOWN),
    "start-up dialog that only the screen shows": ([TRUST, BUSY_TITLE, IDLE_TITLE], State.BLOCKED),
    "and is then answered": ([TRUST, IDLE_TITLE, NO_DIALOG], State.IDLE),
    "screen that looks like a permission": ([PROMPT, dialog("make")], State.WORKING),
    "dialog that has yet to be drawn": ([PROMPT, ASK, NO_DIALOG], State.BLOCKED),
    "failure": ([PROMPT, hook("StopFailure", error="rate_limit")], State.ERROR),
    "progress after a failure": ([PROMPT, hook("StopFailure"), hook("PreToolUse", **BASH)], State.WORKING),
    "failed helper in a healthy turn": (["state=working", PROMPT, *[hook("StopFailure")] * 10], State.WORKING),
    "the end of that turn": (["state=working", PROMPT, hook("StopFailure"), "state=done"], State.DONE),
    "blocked prompt that is reported as done": (["state=working", PROMPT, WRITTEN_FAILURE, "state=done"], State.ERROR),
    "the same, reported first": (["state=working", PROMPT, "state=done", WRITTEN_FAILURE], State.ERROR),
    "compaction": ([PROMPT, hook("SessionStart", None, source="compact")], State.WORKING),
    "clear": ([PROMPT, STOP, hook("SessionStart", None, source="clear")], State.IDLE),
    "title beside reports": (["state=working", IDLE_TITLE], State.WORKING),
    "rough title beside hooks": ([PROMPT, (*IDLE_TITLE, "", None, True)], State.WORKING),
    "reply written while the title is busy": ([BUSY_TITLE, WRITTEN_REPLY], State.WORKING),
    "and then rests": ([BUSY_TITLE, WRITTEN_REPLY, IDLE_TITLE], State.DONE),
    "reply that led to a denied tool": (
        [BUSY_TITLE, WRITTEN_REPLY, (Progressed(), Source.TRANSCRIPT), ASKING_TITLE, IDLE_TITLE],
        State.IDLE,
    ),
    "interrupt after a finished turn": (
        [BUSY_TITLE, WRITTEN_REPLY, IDLE_TITLE, BUSY_TITLE, IDLE_TITLE],
        State.IDLE,
    ),
    "killed in a shell": (["state=blocked", (AgentLeft(), Source.PROCESS)], State.UNKNOWN),
    "finished in a shell": (["state=done", (AgentLeft(), Source.PROCESS)], State.DONE),
    "cleared by the user": (["state=working", PROMPT, ASK, (StateReported(State.IDLE), Source.USER)], State.IDLE),
    "who was wrong": ([PROMPT, (StateReported(State.IDLE), Source.USER), hook("PreToolUse", **BASH)], State.WORKING),
}


@pytest.mark.parametrize(("events", "state"), SCENARIOS.values(), ids=SCENARIOS)
def test_scenario(events, state):
    assert play(*events).status.state is state


@pytest.mark.parametrize("order", [(ASK, "state=blocked:msg=b2s="), ("state=blocked:msg=b2s=", ASK)])
def test_a_hook_and_a_report_of_one_dialog_make_one_request(order):
    first = play(PROMPT, order[0])
    both = play(order[1], dialog("make"), tracked=mark_seen(first))

    assert len(both.requests) == 1
    assert (both.status.request.id, both.status.request.summary) == (first.status.request.id, "Bash: make")
    assert not both.status.unread


@pytest.mark.parametrize("earlier", ["state=idle", "state=working"])
@pytest.mark.parametrize("arrival", [(0, 1, 2, 3), (0, 2, 1, 3), (0, 2, 3, 1)])
def test_a_late_working_report_does_not_close_a_hooks_request(earlier, arrival):
    signals = list(signals_of([earlier, ASK, "state=working:msg=b2s=", "state=blocked"]))
    statuses = [deliver([signals[index] for index in arrival[:count]]).status for count in range(1, 5)]

    assert {status.state for status in statuses[arrival.index(1) :]} == {State.BLOCKED}
    assert statuses[-1].request.answerable


def test_the_screen_describes_a_request_and_another_dialog_is_another_request():
    vague = play(ASKING_TITLE)
    first = play(dialog("make"), tracked=vague)
    second = play(dialog("rm -r src"), tracked=first)

    assert (vague.status.request.answerable, vague.status.guess) == (False, True)
    assert (first.status.request.id, first.status.request.detail) == (vague.status.request.id, "make")
    assert second.status.request.detail == "rm -r src"
    assert second.request(first.status.request.id) is None


def test_a_request_id_is_never_reused_for_another_command():
    seen = play("state=blocked", dialog("ls"))
    assert play(ASK, tracked=seen).request(seen.status.request.id) is None
    assert play("state=working:id=child", ASK, tracked=seen).request(seen.status.request.id).detail == "ls"


def test_a_dialog_is_not_offered_from_the_screen_while_its_hook_may_still_come():
    assert not play(PROMPT, "state=blocked", dialog("make")).status.request.answerable
    assert play(PROMPT, "state=blocked", dialog("make"), dialog("make")).status.request.answerable


def test_a_request_gets_a_new_id_when_its_hook_adds_details():
    seen = play("state=blocked", dialog("make"))
    risky = hook("PermissionRequest", tool_name="Bash", tool_input={"command": "make", "run_in_background": True})
    assert play(ASK, tracked=seen).status.request.id == seen.status.request.id
    assert play(risky, tracked=seen).request(seen.status.request.id) is None


def test_a_subagents_dialog_shows_when_it_follows_another_without_a_report():
    asks = [hook("PermissionRequest", agent_id=name, **bash(f"make {name}")) for name in "ab"]
    first = play("state=working", *asks, "state=blocked", dialog("make a"))
    answered = play((AnswerSent(first.status.request.id, is_still_shown=False), Source.USER), tracked=first)
    assert play(dialog("make b"), tracked=answered).status.request.summary == "Bash: make b"
    woken = play(hook("UserPromptSubmit", "two"), dialog("make b"), hook("UserPromptSubmit", "three"), tracked=answered)
    assert woken.status.request.summary == "Bash: make b"
    assert play("state=working", dialog("make b"), tracked=answered).status.request is None


def test_text_that_could_not_be_stored_is_sanitized():
    tracked = play((Asked(RequestKind.PERMISSION, "a", detail="rm \ud83d"), Source.TRANSCRIPT, "\ud83d"))
    assert '"detail":"rm ?"' in tracked.model_dump_json()


def test_of_two_requests_the_one_on_the_screen_shows():
    asks = [hook("PermissionRequest", **bash(command)) for command in ("rm a", "rm ab")]
    assert play(PROMPT, *asks, dialog("rm ab")).status.request.detail == "rm ab"


def test_a_request_that_the_screen_has_just_described_shows_before_an_older_one():
    older, vague = Asked(RequestKind.QUESTION, "older", detail="Which?"), Asked(RequestKind.PERMISSION, "vague")
    assert play(PROMPT, (older, Source.HOOK), (vague, Source.HOOK), dialog("make")).status.request.detail == "make"


@pytest.mark.parametrize("ending", [("state=done", "stop"), ("stop", "state=done")])
def test_a_finished_turn_has_the_last_message_and_is_unread_once(ending):
    first, second = (hook("Stop", last_assistant_message="Finished.") if each == "stop" else each for each in ending)
    before = play("state=working", PROMPT, first)
    status = play(second, tracked=mark_seen(before)).status
    assert (status.state, status.reason) == (State.DONE, "Finished.")
    assert status.unread == (before.status.state is not State.DONE)


def test_a_transcript_that_is_read_before_the_titles_gives_the_same_status():
    busy, reply, resting = signals_of([BUSY_TITLE, WRITTEN_REPLY, IDLE_TITLE])
    assert deliver([reply, busy, resting]).status.state is State.DONE


@pytest.mark.parametrize(("last", "unread"), [("state=working", True), ("state=done", True), ("state=idle", False)])
def test_an_exit_is_unread_if_it_cut_a_turn_short_or_would_hide_a_result(last, unread):
    assert play(last, (Exited(), Source.PROCESS)).status.unread == unread


def test_a_reminder_does_not_make_a_result_unread_again():
    seen = mark_seen(play(PROMPT, STOP))
    assert play(hook("Notification", notification_type="idle_prompt"), tracked=seen).status == seen.status


def test_a_failure_has_the_agents_message_and_is_unread_once():
    failure = hook("StopFailure", error="rate_limit", last_assistant_message="Your limit resets at 3pm")
    first = play(PROMPT, failure)
    assert (first.status.reason, first.status.unread) == ("Your limit resets at 3pm", True)
    assert play(*[failure] * 10, tracked=mark_seen(first)).status == mark_seen(first).status
