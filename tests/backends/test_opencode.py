"""The events of OpenCode's plug-in, and how that is attached."""

import json
from pathlib import Path

import pytest

from termyard.agents.arguments import Attachment
from termyard.agents.backends.opencode.hooks import HOOKS
from termyard.agents.status_sources import HookContext
from termyard.model.status import Answer
from termyard.model.usage import Usage
from tests.support.status_harness import StatusHarness

VARIABLE = "OPENCODE_TUI_CONFIG"
OURS = ["file:///sessions/1/opencode/plugin.js", {"client": ["/bin/hook", "opencode"]}]


def attach(users_config=None):
    env = {VARIABLE: str(users_config)} if users_config else {}
    return HOOKS.attach(HookContext(("/bin/hook", "opencode"), Path("/sessions/1"), env))


def config_of(attachment):
    return json.loads(attachment.files[Path(attachment.env[VARIABLE])])


def test_the_users_config_is_merged_with_absolute_paths(tmp_path):
    (path := tmp_path / "tui.jsonc").write_text(
        '{"$schema": "https://a/b,]", /* one */ "theme": "{file:theme.txt}", // two\n'
        ' "plugin": ["named", "./own.js", ["./other.js", {"a": 1}],],}'
    )
    assert config_of(attach(path)) == {
        "$schema": "https://a/b,]",
        "theme": f"{{file:{tmp_path}/theme.txt}}",
        "plugin": ["named", f"file://{tmp_path}/own.js", [f"file://{tmp_path}/other.js", {"a": 1}], OURS],
    }


@pytest.mark.parametrize("text", ["{", "[]", '{"plugin": [1]}', '{"plugin": [[]]}'])
def test_a_config_that_cannot_be_merged_is_left_alone(tmp_path, text):
    (path := tmp_path / "tui.json").write_text(text)
    assert attach(path) == Attachment()


def test_the_config_of_an_outer_session_is_replaced(tmp_path):
    outer = attach()
    (path := tmp_path / Path(outer.env[VARIABLE]).name).write_text(json.dumps(config_of(outer)))
    assert config_of(attach(path)) == {"plugin": [OURS]}


@pytest.mark.parametrize(
    ("permission", "patterns", "metadata", "summary", "detail"),
    [
        ("bash", ["rm a"], {"command": "cd x && rm a"}, "bash: cd x && rm a", "cd x && rm a"),
        ("edit", ["a.txt"], {"diff": "-one\n+uno"}, "edit: a.txt", "a.txt\n\n-one\n+uno"),
        ("tiny_ping", ["*"], {}, "tiny_ping", ""),
    ],
)
def test_a_permission_shows_its_whole_call(permission, patterns, metadata, summary, detail):
    request = {"permission": permission, "patterns": patterns, "metadata": metadata}
    event = HOOKS.translate({"name": "permission", "key": "per_1", "permission": request}, None)
    assert (event.detail, event.fact.detail) == (summary, detail)


def test_a_permission_is_not_answerable_until_its_arguments_arrive():
    harness, request = StatusHarness("opencode"), {"permission": "docs_find", "patterns": ["*"]}
    harness.hook({"name": "permission", "key": "per_1", "permission": request | {"incomplete": True}})
    early = harness.record.status.request
    call = {"tool": "docs_find", "input": {"what": "lamps"}}
    harness.hook({"name": "permission", "key": "per_1", "permission": request | {"call": call}})
    later = harness.record.status.request
    assert (early.answerable, later.answerable, later.id) == (False, True, early.id)
    assert "lamps" in later.detail


def test_a_question_that_is_denied_is_dismissed():
    assert HOOKS.answer({"name": "question"}, Answer(decision="deny")) == {"method": "reject"}


def test_usage_counts_the_cache_and_reasoning_and_unknown_stays_unknown():
    total = {"input": 100, "output": 10, "reasoning": 5, "cache": {"read": 1000, "write": 50}}
    event = {"name": "described", "total_tokens": total, "reply_tokens": {"input": 40, "output": 2}}
    assert HOOKS.translate(event, None).usage == Usage(input_tokens=1150, output_tokens=15, context_tokens=42)
    assert HOOKS.translate({"name": "ready", "total_tokens": {"input": 0, "output": 0}}, None).usage == Usage()


def test_only_an_empty_prompt_in_place_of_a_conversation_is_a_clear():
    events = [{"name": "ready"}, {"name": "switched", "session": "ses_2"}, {"name": "switched"}]
    assert [HOOKS.translate(each, None).is_cleared for each in events] == [False, False, True]


def test_it_is_blocked_until_each_request_is_closed_though_its_turn_has_ended():
    harness = StatusHarness("opencode")
    asked = [{"name": "permission", "key": key} for key in ("per_1", "per_2")]
    for event in ({"name": "prompted"}, *asked, {"name": "finished"}, {"name": "closed", "key": "per_2"}):
        harness.hook(event)
    assert harness.record.status.state == "blocked"
    assert "done" not in harness.states

    harness.hook({"name": "closed", "key": "per_1"})
    assert harness.record.status.state == "done"
