"""The transcript entries parsed from each CLI's records, for cases that tests/agents doesn't produce."""

import json
import sqlite3
import time
from contextlib import closing
from datetime import timedelta

import pytest

from termyard.agents.registry import known_backends
from termyard.agents.transcripts.pages import PageQuery
from termyard.agents.transcripts.tail import MAX_RECORD_BYTES
from tests.support.claude_records import message, prompt, record
from tests.support.clock import fake_wall_clock

AT = "2026-01-02T03:04:05.000Z"


def save(folder, agent, records, id="abc"):
    path = folder / known_backends()[agent].transcripts.pattern(id).replace("*", "x")
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.write_text(
        "".join(f"{json.dumps({'id': str(n), 'timestamp': AT} | each)}\n" for n, each in enumerate(records))
    )


def page_of(folder, agent, limit=50, **query):
    return known_backends()[agent].pager.read(folder, "abc", PageQuery(limit, **query))


def summary_of(page):
    return [
        (each.tool.state, each.text, each.tool.result) if each.tool else (each.kind, each.text) for each in page.entries
    ]


def read(folder, agent, *records):
    save(folder, agent, records)
    return summary_of(page_of(folder, agent))


def test_claude_shows_typed_prompts_but_not_injected_text(tmp_path):
    queued = {"type": "queued_command", "commandMode": "prompt", "prompt": "Also this"}
    assert read(
        tmp_path,
        "claude",
        prompt("<command-name>/clear</command-name>"),
        prompt("<local-command-stdout>Done</local-command-stdout>"),
        prompt(
            "<command-message>fix</command-message><command-name>/fix</command-name><command-args>12</command-args>"
        ),
        prompt("The skill's text", isMeta=True),
        prompt("A summary", isCompactSummary=True),
        prompt("It has ended", origin={"kind": "task-notification"}),
        message("A subagent's words", isSidechain=True),
        prompt("<bash-input>ls</bash-input>"),
        prompt('<pasted_content id="a0">\nA log\n</pasted_content id="a0">'),
        prompt([{"type": "text", "text": "<system-reminder>Hush</system-reminder><b>See</b>"}, {"type": "image"}]),
        record("attachment", attachment=queued),
        record("attachment", attachment=queued | {"commandMode": "task-notification"}),
    ) == [
        ("prompt", "/fix 12"),
        ("prompt", "! ls"),
        ("prompt", "A log"),
        ("prompt", "<b>See</b>\n[Image]"),
        ("prompt", "Also this"),
    ]


def codex(kind, **payload):
    return {"type": kind, "payload": payload}


def codex_item(kind, id, **fields):
    return codex("event_msg", type="item_completed", item={"type": kind, "id": id} | fields)


def test_codex_lists_each_call_once(tmp_path):
    patch = "*** Begin Patch\n*** Update File: a.py\n+x\n*** Add File: b.py\n*** End Patch"
    assert read(
        tmp_path,
        "codex",
        codex("response_item", type="message", role="user", content=[{"text": "<environment_context>"}]),
        codex("response_item", type="function_call", call_id="a", name="exec_command", arguments='{"cmd": "rm x"}'),
        codex_item("CommandExecution", "a", command=["/bin/bash", "-lc", "rm x"], status="declined"),
        codex("response_item", type="function_call_output", call_id="a", output="aborted by user"),
        codex("response_item", type="custom_tool_call", call_id="b", name="apply_patch", input=patch),
        codex("response_item", type="custom_tool_call_output", call_id="b", output="Success."),
    ) == [("failed", "exec_command: rm x", "Declined."), ("done", "apply_patch: a.py, b.py", "Success.")]


def test_a_codex_fork_begins_with_its_parents_history(tmp_path):
    shared, parents, own = (codex_item("AgentMessage", text, content=[{"text": text}]) for text in ("1", "2", "3"))
    base = {"thread_id": "parent", "end_byte_offset": save(tmp_path, "codex", [shared], "parent")}
    save(tmp_path, "codex", [shared, parents], "parent")
    assert read(tmp_path, "codex", codex("session_meta", history_base=base), own) == [
        ("message", "1"),
        ("message", "3"),
    ]
    assert summary_of(page_of(tmp_path, "codex", before=page_of(tmp_path, "codex", 1).earlier)) == [("message", "1")]


def test_copilot_leaves_out_subagents_and_skills(tmp_path):
    assert read(
        tmp_path,
        "copilot",
        {"type": "user.message", "data": {"content": "Go", "transformedContent": "<current_datetime> Go"}},
        {"type": "user.message", "data": {"content": "The skill's text", "source": "skill-polish"}},
        {"type": "tool.execution_start", "data": {"toolCallId": "a", "toolName": "view", "arguments": {"path": "x"}}},
        {"type": "assistant.message", "agentId": "child", "data": {"content": "A subagent's words"}},
        {"type": "tool.execution_complete", "data": {"toolCallId": "a", "success": False, "error": {"message": "No"}}},
        {"type": "session.compaction_complete", "data": {"success": False}},
    ) == [("prompt", "Go"), ("failed", "view: x", "No")]


def test_gemini_lists_a_rewritten_message_once(tmp_path):
    later = {"timestamp": AT.replace("03:", "04:")}
    reply = {"id": "r", "type": "gemini", "model": "m", "content": "Looking"}
    call = {"id": "a", "name": "glob", "args": {"pattern": "*"}, "status": "scheduled"}
    ended = call | {"status": "success", "result": [{"functionResponse": {"response": {"output": "x"}}}]}
    assert read(
        tmp_path,
        "gemini",
        {"type": "user", "content": [{"text": "<session_context>"}]},
        {"type": "user", "content": [{"text": "Go"}, {"text": "<hook_context>Hush</hook_context>"}]},
        *(reply, reply | {"toolCalls": [call]}, reply | {"toolCalls": [ended]}),
        later | {"type": "user", "content": [{"text": "A summary"}]},
        later | {"type": "gemini", "content": [{"text": "Got it. Thanks for the additional context!"}]},
        later | {"type": "user", "content": [{"text": "Go"}]},
        later | {"type": "gemini", "content": [{"text": "Looking"}]},
    ) == [("prompt", "Go"), ("message", "Looking"), ("done", "glob: *", "x"), ("compaction", "")]


def test_pi_keeps_calls_with_the_same_id_apart(tmp_path):
    def use(path):
        block = {"type": "toolCall", "id": "call_0", "name": "read", "arguments": {"path": path}}
        yield {"type": "message", "message": {"role": "assistant", "content": [block]}}
        yield {"type": "message", "message": {"role": "toolResult", "toolCallId": "call_0", "content": path.upper()}}

    assert read(
        tmp_path,
        "pi",
        {"type": "message", "message": {"role": "user", "content": '<skill name="fix" at="x">\nText\n</skill>\n\n12'}},
        {"type": "custom_message", "content": "An extension's note"},
        *use("a"),
        *use("b"),
        {"type": "compaction"},
    ) == [("prompt", "/skill:fix 12"), ("done", "read: a", "A"), ("done", "read: b", "B"), ("compaction", "")]


@pytest.fixture
def store(tmp_path):
    """Saves one message of OpenCode's, and keeps its database open as OpenCode does."""
    with closing(sqlite3.connect(tmp_path / "opencode.db", isolation_level=None)) as database:
        database.executescript("""
            PRAGMA journal_mode = WAL;
            CREATE TABLE session (id);
            CREATE TABLE message (id PRIMARY KEY, session_id, time_created, time_updated, data);
            CREATE TABLE part (id PRIMARY KEY, message_id, session_id, time_updated, data);
            INSERT INTO session VALUES ('abc');
        """)

        def store(number, role, *parts, session="abc", changed=0):
            row = (id := f"m{number}", session, number, number, json.dumps({"role": role}))
            database.execute("REPLACE INTO message VALUES (?, ?, ?, ?, ?)", row)
            rows = [(f"{id}p{index}", id, session, changed, json.dumps(part)) for index, part in enumerate(parts)]
            database.executemany("REPLACE INTO part VALUES (?, ?, ?, ?, ?)", rows)

        yield store


def text(words, **fields):
    return {"type": "text", "text": words} | fields


def test_opencode_is_paged_and_repeats_changed_messages(tmp_path, store):
    tool = {"type": "tool", "tool": "bash", "state": {"status": "running", "input": {"command": "make"}}}
    store(1, "user", text("Go"), text("A reminder", synthetic=True))
    store(2, "assistant", text("x" * MAX_RECORD_BYTES), "odd", text("Looking"))
    store(3, "assistant", text("A subagent's words"), session="child")
    store(4, "assistant", tool)
    newest = page_of(tmp_path, "opencode", 1)
    assert summary_of(newest) == [("pending", "bash: make", "")]
    earlier = page_of(tmp_path, "opencode", before=newest.earlier)
    assert (summary_of(earlier), earlier.earlier) == ([("prompt", "Go"), ("message", "Looking")], None)
    assert summary_of(page_of(tmp_path, "opencode", after=newest.newer)) == []

    tool["state"] |= {"status": "error", "error": "Refused"}
    store(4, "assistant", tool, changed=int(time.time() * 1000))
    changed = page_of(tmp_path, "opencode", after=newest.newer)
    assert (summary_of(changed), changed.entries[0].id) == ([("failed", "bash: make", "Refused")], newest.entries[0].id)


def test_opencode_misses_no_change_after_the_clock_is_set_back(tmp_path, store, monkeypatch):
    wall = fake_wall_clock(monkeypatch)
    store(1, "user", text("Go"))
    newest = page_of(tmp_path, "opencode")
    wall.shift = -timedelta(minutes=10)
    store(2, "assistant", text("Done"), changed=int(wall.time() * 1000))
    assert summary_of(page_of(tmp_path, "opencode", after=newest.newer)) == [("message", "Done")]


def test_a_corrupt_database_is_named_in_the_error(tmp_path):
    assert page_of(tmp_path, "opencode") is None
    (tmp_path / "opencode.db").write_text("Not a database" * 100)
    with pytest.raises(OSError, match=r"opencode\.db: file is not a database"):
        page_of(tmp_path, "opencode")
