"""Grok's hooks, which give the status of one that is started in a shell."""

import pytest

from termyard.agents.backends.grok import HOOKS
from termyard.model.status import Source
from tests.support.signals import play


def event(name, **fields):
    return {"hookEventName": name, "sessionId": "main", **fields}


def status_after(*events):
    meanings = [HOOKS.translate(each, None) for each in (event("session_start"), event("user_prompt_submit"), *events)]
    return play(*((each.fact, Source.HOOK, each.detail) for each in meanings if each.fact)).status


TOOL = {"toolName": "run_terminal_command", "toolInput": {"command": "make"}}
ASKS = event("notification", notificationType="permission_prompt", message="Run make?")
CHILD = {"sessionId": "child", "subagentId": "child", "subagentType": "explore"}


@pytest.mark.parametrize(
    ("events", "state"),
    [
        ([event("pre_tool_use", **TOOL)], "working"),
        ([event("pre_tool_use", **TOOL), ASKS], "blocked"),
        ([ASKS, event("post_tool_use", **TOOL)], "working"),
        ([ASKS, event("permission_denied", **TOOL)], "working"),
        ([event("notification", notificationType="elicitation_dialog")], "waiting"),
        ([event("stop"), event("notification", notificationType="idle_prompt")], "done"),
        ([ASKS, event("stop_cancelled", reason="user_interrupt"), event("post_tool_use_failure", **TOOL)], "idle"),
        ([event("stop_cancelled"), event("stop", reason="shutdown")], "idle"),
        ([event("stop_failure", error="rate_limit", errorDetails="Slow down")], "error"),
        ([event("subagent_start", **CHILD), event("stop", **CHILD), event("subagent_stop", **CHILD)], "working"),
        ([event("subagent_start", **CHILD), event("stop")], "done"),
    ],
)
def test_hooks_give_the_state_of_a_turn(events, state):
    assert status_after(*events).state == state


def test_the_reason_is_the_clis_own_message():
    assert status_after(event("pre_tool_use", **TOOL)).reason == "run_terminal_command: make"
    assert status_after(ASKS).reason == "Run make?"


def test_a_subagent_does_not_name_the_conversation():
    assert HOOKS.translate(event("session_start"), None).conversation_id == "main"
    assert HOOKS.translate(event("session_start", **CHILD), None).conversation_id is None
