"""Copilot's screens and transcript, from runs of the real CLI."""

import json
import os
import time
from pathlib import Path

import pytest

from termyard.agents.backends.copilot.terminal import SCREENS
from termyard.agents.backends.copilot.transcript import Reader
from termyard.model.signals import Asked, Closed, Finished, Progressed, StateReported, SubagentStarted
from termyard.model.status import RequestKind, State

SAMPLES = Path(__file__).with_name("copilot_samples")
RECORDS = [json.loads(line) for line in (SAMPLES / "events.jsonl").read_text().splitlines()]


def screen(name):
    return (SAMPLES / f"{name}.txt").read_text()


def read(folder, records=RECORDS):
    reader = Reader(folder / "events.jsonl")
    return [event for record in records for event in reader.read(record)]


def parsed_events(meanings, *kinds):
    return [(each.fact, each.detail) for each in meanings if isinstance(each.fact, kinds)]


@pytest.mark.parametrize(("index", "name"), list(enumerate(["command", "long-command", "edit", "tool", "path"])))
def test_a_dialog_shows_its_own_request_and_no_other(tmp_path, index, name):
    dialog = SCREENS.find_dialog(screen(name))
    shown = [dialog.contains_lines(fact.sign or fact.detail) for fact, _ in parsed_events(read(tmp_path), Asked)]
    assert [position for position, is_shown in enumerate(shown) if is_shown] == [index]
    assert (dialog.allow, dialog.deny, dialog.is_startup) == ("1", "\x1b", False)


def test_a_command_whose_start_is_off_the_screen_has_no_keys():
    assert SCREENS.find_dialog(screen("tall-command")).allow is None


def test_a_dialog_quoted_in_the_conversation_is_ignored():
    quoted = "".join(f"   {line}\n" for line in screen("command").splitlines())
    assert SCREENS.find_dialog(quoted) is None
    assert SCREENS.find_dialog(screen("command") + screen("ready")) is None


def test_a_commands_heading_cannot_make_it_a_startup_dialog():
    dialog = SCREENS.find_dialog(screen("command").replace("│ Do the job          ", "│ Confirm folder trust"))
    assert (dialog.summary, dialog.is_startup) == ("Confirm folder trust: touch x", False)


def test_the_trust_dialog_and_a_plan_have_no_keys():
    trust = SCREENS.find_dialog(screen("trust"))
    assert (trust.is_startup, trust.allow, trust.deny) == (True, None, None)
    assert SCREENS.find_dialog(screen("plan")) is None


def test_it_is_ready_only_at_its_prompt_once_it_has_loaded():
    assert [SCREENS.is_ready(screen(name)) for name in ("ready", "trust", "login")] == [True, False, False]


def test_requests_are_summarised(tmp_path):
    asked = parsed_events(read(tmp_path), Asked)
    assert [summary for _, summary in asked[2:]] == [
        "Write: /home/dev/harbor/project/a.txt",
        "MCP tool: tiny/ping",
        "Access: /etc/hostname",
        "Which colour should the lamp be?",
        "Approve the plan",
    ]
    assert [(fact.kind, fact.is_answerable) for fact, _ in asked[-2:]] == [
        (RequestKind.QUESTION, True),
        (RequestKind.PERMISSION, False),
    ]


@pytest.mark.parametrize("has_hooks", [True, False])
def test_turns_end_in_the_right_state_and_a_subagent_never_ends_one(tmp_path, has_hooks):
    records = [each for each in RECORDS if has_hooks or each["type"] != "hook.start"]
    assert [(fact.state, words) for fact, words in parsed_events(read(tmp_path, records), Finished, StateReported)] == [
        (State.DONE, "Fine bash"),
        *[(State.IDLE, "")] * 4,
        (State.DONE, "Fine q"),
        (State.DONE, "After one"),
        (State.DONE, "After two"),
        (State.DONE, "Nothing more to add."),
        (State.ERROR, "400 The fault"),
        (State.IDLE, ""),
    ]


def test_a_blocked_prompt_ends_only_a_turn_that_it_began(tmp_path):
    data = {"hookType": "userPromptSubmitted", "output": {"decision": "block", "reason": "No secrets"}}
    block = RECORDS[0] | {"type": "hook.end", "data": data}
    step = next(each for each in RECORDS if each["type"] == "assistant.turn_start")
    start = block | {"type": "hook.start", "data": data | {"input": {"prompt": "My password"}}}
    (ending,) = read(tmp_path, [start, block])
    assert (ending.fact, ending.prompt, ending.blocked) == (Finished(State.ERROR), "My password", "No secrets")
    assert parsed_events(read(tmp_path, [step, block]), Finished) == []


def test_a_subagent_is_listed_until_its_parent_works_again(tmp_path):
    facts = [each.fact for each in read(tmp_path) if each.fact]
    subagents = {fact.key for fact in facts if isinstance(fact, SubagentStarted)}
    assert len(subagents) == 2
    assert [facts[facts.index(Closed(key)) - 1] for key in subagents] == [Progressed()] * 2


def test_a_subagents_tokens_count_but_its_context_does_not(tmp_path):
    usages = [each.usage for each in read(tmp_path) if each.usage]
    assert (usages[-1].input_tokens, usages[-1].output_tokens) == (100 * len(usages), 10 * len(usages))
    assert [(each.context_tokens, each.context_window) for each in usages].count((None, None)) == 1
    assert (usages[-1].context_tokens, usages[-1].context_window) == (110, 128000)


@pytest.mark.parametrize(
    ("written", "title"),
    [("Night watch", "Night watch"), ("'It''s: late'", "It's: late"), ('"A \\"b\\""', 'A "b"'), ("|-\n  A\n  B", "A")],
)
def test_the_title_is_read_from_the_workspace_file(tmp_path, written, title):
    (tmp_path / "workspace.yaml").write_text(f"client_name: github/cli\nname: {written}\nuser_named: false\n")
    assert [each.title for each in Reader(tmp_path / "events.jsonl").poll_other_files()] == [title]


def test_the_next_conversation_is_one_that_the_same_process_opens_later(tmp_path):
    def lock(conversation, pid, seconds_from_now):
        (tmp_path / conversation).mkdir()
        (path := tmp_path / conversation / f"inuse.{pid}.lock").touch()
        os.utime(path, (time.time() + seconds_from_now,) * 2)
        return path

    def next_conversations():
        return [each.conversation_id for each in reader.poll_other_files() if each.is_cleared]

    own = lock("own", 7, -60)
    lock("open-in-another-tab", 7, -30)
    reader = Reader(tmp_path / "own" / "events.jsonl")
    lock("of-another-process", 8, 1)
    assert next_conversations() == []
    own.unlink()
    assert next_conversations() == []
    lock("next", 7, 2)
    assert next_conversations() == ["next"]


def test_a_reasons_field_is_recognised_when_it_and_its_hint_wrap():
    rows = ["  1. Yes", "❯2. No, and tell Copilot what  (Esc to", "    to do differently         stop)", ""]
    form = SCREENS.read_form("".join(f"│ {row:42} │\n" for row in rows) + f"╰{'─' * 44}╯")
    assert (form.cursor, form.field) == (1, "")
