"""Grok's hooks, which give the status of one that is started in a shell, and the config that a launch adds."""

import json

import pytest

from termyard.agents.backends.grok import HOOKS
from termyard.agents.backends.grok.models import model_environment
from termyard.model.choices import ModelChoices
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


@pytest.mark.parametrize(
    "env",
    [
        {"GROK_CONFIG": '{"features": {"x": true}, "models": {"default": "old", "y": 1}}'},
        {"GROK_CONFIG": "[broken", "GROK_CONFIG_PATH": "overlay.toml"},
    ],
)
def test_a_chosen_model_is_added_to_the_users_own_overlay(env, tmp_path):
    (tmp_path / "overlay.toml").write_text("features.x = true\nmodels.y = 1")
    overlay = model_environment(ModelChoices(model="new"), env, tmp_path)["GROK_CONFIG"]
    assert json.loads(overlay) == {"features": {"x": True}, "models": {"default": "new", "y": 1}}
    assert model_environment(ModelChoices(), env, tmp_path) == {}
