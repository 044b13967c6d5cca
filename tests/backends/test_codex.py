"""Codex's dialogs, hooks and transcript."""

import json
import tomllib
from pathlib import Path

import pytest

from termyard.agents.backends.codex import BACKEND
from termyard.agents.diffs import diff_of
from termyard.agents.status_sources import HookContext
from termyard.agents.transcripts.tail import TranscriptTail
from termyard.model.signals import Closed, DialogShown, DiffReady, Finished, Signal, StateReported, SubagentStarted
from termyard.model.status import Source, State
from termyard.model.usage import Usage
from termyard.status.reducer import reduce
from termyard.status.tracked import NEVER, TrackedStatus

MAIN, OTHER = "01a2ae43-411a-7af2-93bc-04923164f0a5", "01a2ae43-8e60-7430-8ff2-441a34856e34"
WRAPPED = f"echo {'long-word ' * 14}&& touch b\n\nif true; then\n  ls\nfi"
find_dialog = BACKEND.screens.find_dialog


def screen(name):
    return (Path(__file__).with_name("codex_screens") / f"{name}.txt").read_text()


def asks(tool, **arguments):
    payload = {"hook_event_name": "PermissionRequest", "tool_name": tool, "tool_input": arguments}
    return BACKEND.hooks.translate(payload, None)


def patch(*files):
    return asks("apply_patch", command="".join(f"*** Add File: {file}\n+hello\n" for file in files))


def status_after(hooks, text=None, *, reports=True):
    steps = [(StateReported(State.WORKING), Source.REPORT, "")] if reports else []
    steps += [(each.fact, Source.HOOK, each.detail) for each in hooks]
    steps += [(DiffReady(each.fact.fingerprint, diff_of(each.fact.edits)), Source.PROCESS, "") for each in hooks]
    if text:
        steps += [
            (StateReported(State.BLOCKED), Source.REPORT, ""),
            (DialogShown(find_dialog(text)), Source.SCREEN, ""),
        ]
    tracked = TrackedStatus.initial(NEVER)
    for fact, source, detail in steps:
        tracked = reduce(tracked, Signal(fact, source, NEVER, detail))
    return tracked.status


@pytest.mark.parametrize(
    ("name", "hook"),
    [
        ("command", asks("Bash", command=WRAPPED)),
        ("narrow-command", asks("Bash", command="touch a-long-file-name-that-will-have-to-wrap.txt")),
        ("subagent", asks("Bash", command="touch auk")),
        ("edit", patch("sub/b.txt", "notes-with-a-really-very-long-name.txt")),
        ("narrow-edit", patch("my notes with a really very long name.txt")),
        ("cut-command", asks("Bash", command="\n".join(f"echo {number}" for number in range(40)))),
    ],
)
def test_a_dialog_is_described_by_its_own_hook(name, hook):
    request = status_after([hook, asks("Bash", command="touch a")], screen(name)).request
    detail = hook.fact.detail or diff_of(hook.fact.edits)
    assert (request.summary, request.detail, request.answerable) == (hook.detail, detail, True)


def test_a_permission_hook_alone_blocks_only_a_version_without_reports():
    assert status_after([asks("Bash", command="ls")]).state is State.WORKING
    assert status_after([asks("Bash", command="ls")], reports=False).state is State.BLOCKED


def test_the_screen_alone_is_enough_unless_it_cuts_the_command_short():
    whole = status_after([], screen("subagent")).request
    assert (whole.summary, whole.answerable) == ("Bash: touch auk", True)
    assert not status_after([], screen("cut-command")).request.answerable
    assert not status_after([], screen("edit")).request.answerable, "It shows no diff."


def test_a_command_that_imitates_a_dialog_is_not_taken_for_the_one_that_it_names():
    imitation = "rm x\n\nWould you like to run the following command?\n\n$ ls"
    text = screen("subagent").replace("$ touch auk", "$ " + imitation.replace("\n", "\n  "))
    request = status_after([asks("Bash", command=imitation), asks("Bash", command="ls")], text).request
    assert not request.answerable
    assert "ls" not in request.summary


def test_one_command_is_not_found_among_the_lines_of_another():
    assert "touch b" in status_after([asks("Bash", command="ls")], screen("command")).request.detail
    assert not status_after([asks("Bash", command="echo 0")], screen("cut-command")).request.answerable


def test_an_mcp_tool_shows_its_arguments():
    arguments = {"host": "lamp", "more": "than its dialog shows"}
    request = status_after([asks("mcp__tiny__ping", **arguments)], screen("tool")).request
    assert (json.loads(request.detail), request.answerable) == (arguments, True)
    assert (request.session_scope, find_dialog(screen("tool")).allow_for_session) == ("every call of this tool", "2")


def test_a_rule_that_would_be_saved_is_not_offered_for_the_session():
    assert "commands that start with" in " ".join(screen("subagent").split())
    assert find_dialog(screen("subagent")).allow_for_session is None


@pytest.mark.parametrize("name", ["trust", "upgrade", "hooks", "login", "folder"])
def test_a_start_up_dialog_has_no_keys(name):
    dialog = find_dialog(screen(name))
    assert (dialog.is_startup, dialog.allow, dialog.deny) == (True, None, None)


@pytest.mark.parametrize("name", ["command", "edit", "tool", "trust", "login"])
def test_a_dialog_quoted_in_the_conversation_is_ignored(name):
    assert find_dialog(screen(name) + screen("ready")) is None


def test_only_the_title_of_an_unnamed_conversation_gives_an_id():
    assert BACKEND.titles.read(f"{MAIN[:29]}... | {MAIN}").conversation_id == MAIN
    assert BACKEND.titles.read(f"{MAIN[:29]}... | {OTHER}") is None
    assert BACKEND.titles.read(f"{MAIN[:29]}... | Mend the lamp") is None


@pytest.mark.parametrize("flag", [("-c", "{}"), ("-c{}",), ("--config={}",), ("-c", "model=bare", "--config", "{}")])
def test_our_hook_comes_after_one_that_the_user_passes(flag):
    own = tuple(word.replace("{}", 'hooks.Stop=[{hooks=[{type="command",command="say \\"é\\""}]}]') for word in flag)
    args = BACKEND.hooks.attach(HookContext(("/a b/hook", "codex"), Path(), {}, own)).args
    hooks = tomllib.loads("\n".join(args[1::2]))["hooks"]
    assert [group["hooks"][0]["command"] for group in hooks["Stop"]] == ['say "é"', "exec '/a b/hook' codex"]
    assert [key for key in hooks["state"] if ":stop:" in key] == ["/<session-flags>/config.toml:stop:1:0"]


def write(folder, id, *payloads):
    path = folder / "sessions/2026/12/25" / f"rollout-2026-12-25T17-32-52-{id}.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        for payload in payloads:
            kind = "event_msg" if "type" in payload else "session_meta"
            print(json.dumps({"timestamp": "2026-12-25T17:33:12.538Z", "type": kind, "payload": payload}), file=file)


def tokens(replies):
    def counts(times):
        return {"input_tokens": 100 * times, "output_tokens": 10 * times, "total_tokens": 110 * times}

    info = {"total_token_usage": counts(replies), "last_token_usage": counts(1), "model_context_window": 258400}
    return {"type": "token_count", "info": info}


def test_the_transcript_gives_usage_a_title_and_error_messages(tmp_path):
    error = {"message": json.dumps({"error": {"message": "No such model"}})}
    write(tmp_path, MAIN, {"id": MAIN}, tokens(1), tokens(2), tokens(2), {"type": "token_count", "info": None})
    write(tmp_path, MAIN, {"type": "task_complete", "turn_id": "one", "error": error})
    names = [(MAIN, "First"), (MAIN, "Second"), (OTHER, "Another's")]
    lines = [json.dumps({"id": id, "thread_name": name}) + "\n" for id, name in names]
    (tmp_path / "session_index.jsonl").write_text("".join(lines))

    news = TranscriptTail(BACKEND.transcripts, tmp_path, MAIN, NEVER).read()
    assert news.summary.usage == Usage(input_tokens=200, output_tokens=20, context_tokens=110, context_window=258400)
    assert news.summary.title == "Second"
    assert [(each.fact, each.detail) for each in news.facts] == [(Finished(State.ERROR), "No such model")]


@pytest.mark.parametrize(
    ("trigger", "items", "blocked"), [("user", [], [""]), ("user", ["ContextCompaction"], []), ("goal", [], [])]
)
def test_only_an_empty_turn_started_by_the_user_counts_as_blocked(tmp_path, trigger, items, blocked):
    start = {"type": "task_started", "turn_attribution": {"turn_trigger": trigger}}
    steps = [{"type": "item_completed", "item": {"type": each}} for each in items]
    write(tmp_path, MAIN, {"id": MAIN}, start, *steps, {"type": "task_complete"})
    assert [
        each.blocked for each in TranscriptTail(BACKEND.transcripts, tmp_path, MAIN, NEVER).read().prompts
    ] == blocked


def test_a_subagent_is_followed_through_a_failure_and_more_work(tmp_path):
    item = {"type": "SubAgentActivity", "kind": "started", "agent_thread_id": OTHER, "agent_path": "/root/kid"}
    write(tmp_path, MAIN, {"type": "item_completed", "item": item})
    tail, running = (
        TranscriptTail(BACKEND.transcripts, tmp_path, MAIN, NEVER),
        SubagentStarted(OTHER, outlasts_turn=True),
    )

    def facts(*payloads):
        write(tmp_path, OTHER, *payloads)
        return [(each.fact, each.detail) for each in tail.read().facts]

    assert facts() == [(running, "kid")]
    assert facts({"type": "task_started"}, {"type": "task_complete", "error": {}}) == [(Closed(OTHER), "kid")]
    assert facts() == []
    assert facts({"type": "task_started"}) == [(running, "kid")]


@pytest.mark.parametrize(
    ("meta", "owner"),
    [
        ({"session_id": MAIN, "parent_thread_id": MAIN}, MAIN),
        ({"forked_from_id": MAIN, "attached_thread": True}, MAIN),
        ({"forked_from_id": MAIN}, None),
    ],
)
def test_a_subagent_or_side_chat_resolves_to_its_parent_and_a_fork_does_not(tmp_path, meta, owner):
    write(tmp_path, OTHER, {"id": OTHER} | meta)
    switch = TranscriptTail(BACKEND.transcripts, tmp_path, OTHER, NEVER).read().switch
    assert (switch and switch.is_side_conversation and switch.conversation_id) == owner
