"""Which hooks, titles and transcripts set a session's status, and the usage, titles and subagents that they give."""

import json
import os
import signal
from datetime import UTC, datetime, timedelta

import psutil
import pytest

from termyard.agents.transcripts import tail
from termyard.features.status.transcripts import TranscriptWatch
from tests.support.clock import let_time_pass
from tests.support.fake_claude import FakeClaude, reply
from tests.support.loop import run_async
from tests.support.signals import bash
from tests.support.status_harness import StatusHarness


@pytest.fixture
def agent(server):
    return FakeClaude.open(server)


def state_and_conversation(session):
    return session["status"]["state"], session["conversation_id"]


@pytest.mark.parametrize("server_is_down", [False, True])
def test_a_nested_agent_changes_neither_status_nor_conversation(server, agent, server_is_down):
    agent.fire("UserPromptSubmit")
    if server_is_down:
        server.stop()
    for source in ("startup", "resume", "compact", "clear"):
        agent.fire("SessionStart", source=source, session_id="nested", nested=True)
    agent.fire("Stop", session_id="nested", nested=True)
    if server_is_down:
        server.start()
    assert state_and_conversation(agent.session) == ("working", agent.conversation)

    agent.fire("SessionStart", source="clear", session_id="cleared")
    assert state_and_conversation(agent.session) == ("idle", "cleared")


def test_an_agent_in_a_shell_has_a_status_until_it_is_gone(server):
    shell = server.open_shell()
    sequences = {r"\033]7501;state=blocked\007": "blocked", r"\033]0;\342\227\220 Fixing\007": "working"}
    sequences[r"\033]0;\342\240\202 An older Claude Code\007"] = "working"
    for sequence, state in sequences.items():
        server.type(shell["id"], f"""sh -c 'printf "{sequence}"; exec sleep 100'\r""")
        assert server.wait_for_state(shell["id"], state)["status"]["guess"] == (state == "working")
        os.kill(psutil.Process(shell["pid"]).children()[0].pid, signal.SIGKILL)
        server.wait_for_state(shell["id"], "unknown")


def test_a_turn_of_gemini_in_a_shell_ends_without_passing_through_idle(server):
    """Gemini's title turns to Ready right after its hook, which must not wait for a transcript that nobody reads."""
    id, ending = server.open_shell()["id"], json.dumps({"hook_event_name": "AfterAgent", "prompt_response": "Lit"})
    steps = (
        r"printf '\033]0;✦  Working… (app)\007'",
        "read -r",
        f"echo '{ending}' | '{server.data}/bin/hook' gemini",
        r"printf '\033]0;◇  Ready (app)\007'",
        "read -r",
    )
    server.install("gemini", "\n".join(("#!/bin/bash", *steps)))
    server.type(id, "gemini\r")
    server.wait_for_state(id, "working")
    server.type(id, "\r")
    server.wait_for_state(id, "done")
    assert "idle" not in [each["state"] for each in server.api.get(f"/api/sessions/{id}/timeline").json()["timeline"]]


def test_an_old_gemini_title_is_not_taken_for_a_dialog_as_soon_as_a_quiet_command_ends(server):
    steps = (
        r"printf '\033]0;✦  Working… (app)\007(Tab to focus)\033]0;✋  Action Required (app)\007'",
        "read -r -t 1; echo quiet",
        "read -r; clear; read -r",
    )
    server.install("gemini", "\n".join(("#!/bin/bash", *steps)))
    server.type(id := server.open_shell()["id"], "gemini\r")
    server.wait_for_text(id, "quiet")

    ended = datetime.now(UTC)
    server.type(id, "\r")
    since = server.wait_for_state(id, "blocked")["status"]["since"]
    assert datetime.fromisoformat(since) - ended > timedelta(seconds=0.5)


def test_tokens_count_once_for_each_reply_and_unknown_is_null(server, agent):
    assert set(agent.session["usage"].values()) == {None}
    agent.fire("UserPromptSubmit")
    agent.write(reply("a", output=1), reply("a", output=5), reply("b", input=200, output=7), reply("a", output=9))
    agent.write(reply("child") | {"isSidechain": True}, {"type": "assistant", "message": 7}, reply("c", "Last words"))

    session = agent.wait_for(lambda session: session["last_message"] == "Last words")
    usage = {"input_tokens": 3400, "output_tokens": 26, "context_tokens": 1110, "context_window": None}
    assert session["usage"] == usage

    server.stop()
    agent.write(reply("d", "Later words"))
    server.start()
    assert agent.wait_for(lambda session: session["last_message"] == "Later words")["usage"]["output_tokens"] == 36


def test_an_interrupt_is_taken_from_the_transcript_but_only_once(server, agent):
    agent.fire("UserPromptSubmit")
    agent.write({"type": "user", "message": {"content": [{"type": "text", "text": "[Request interrupted by user]"}]}})
    assert agent.wait_for_state("idle")["status"]["source"] == "transcript"

    agent.report("state=working")
    agent.wait_for_state("working")
    server.stop()
    agent.write(reply("a", "Read again"))
    server.start()
    assert agent.wait_for(lambda session: session["last_message"])["status"]["state"] == "working"


def test_the_conversation_sets_the_title_until_the_user_renames_it_and_the_agent_gets_that_name(server, agent):
    agent.fire("UserPromptSubmit")
    agent.write({"type": "ai-title", "aiTitle": "Fix the\nlamp \ud83d"})
    agent.wait_for(lambda session: session["title"] == "Fix the lamp ?")

    server.api.patch(f"/api/sessions/{agent.id}", json={"title": "Mine"}).raise_for_status()
    agent.write({"type": "ai-title", "aiTitle": "Another"}, reply("a"))
    assert agent.wait_for(lambda session: session["last_message"])["title"] == "Mine"
    assert json.loads(agent.fire("UserPromptSubmit"))["hookSpecificOutput"]["sessionTitle"] == "Mine"
    assert agent.fire("UserPromptSubmit") == ""


def test_subagents_are_listed_while_they_run(agent):
    agent.fire("UserPromptSubmit")
    agent.fire("SubagentStart", agent_id="a", agent_type="Explore")
    agent.fire("SubagentStart", agent_id="a2", agent_type="Plan")
    agent.report("state=working:id=a:title=RmluZCBpdA==")
    agent.wait_for(lambda session: [each["title"] for each in session["subagents"]] == ["Find it", "Plan"])
    agent.fire("SubagentStop", agent_id="a")
    assert [each["id"] for each in agent.session["subagents"]] == ["a2"]


def test_hooks_that_stay_silent_are_named_with_a_remedy(agent):
    agent.report("state=done")
    assert "disableAllHooks" in agent.wait_for(lambda session: session["warning"])["warning"]
    agent.fire("UserPromptSubmit")
    assert agent.session["warning"] is None


def test_the_timeline_says_where_each_status_came_from_and_the_user_can_clear_one(server, agent):
    agent.fire("UserPromptSubmit")
    agent.report("state=blocked:msg=U3R1Y2s=")
    agent.wait_for_state("blocked")
    server.api.delete(f"/api/sessions/{agent.id}/status").raise_for_status()

    timeline = server.api.get(f"/api/sessions/{agent.id}/timeline").json()["timeline"]
    assert [(each["state"], each["source"], each["reason"]) for each in timeline[1:]] == [
        ("working", "hook", "A turn is running"),
        ("blocked", "osc7501", "Stuck"),
        ("idle", "user", "You cleared its status"),
    ]


def test_a_long_silence_ends_no_turn_and_warns_only_if_no_signal_ever_came(server, agent):
    silent = FakeClaude.open(server)
    agent.fire("UserPromptSubmit")
    agent.fire("PreToolUse", **bash("make"))
    since = datetime.fromisoformat(agent.session["status"]["since"])

    let_time_pass(server, duration := timedelta(minutes=40))

    warned = silent.wait_for(lambda session: session["warning"])
    assert (warned["status"]["state"], "not connected" in warned["warning"]) == ("unknown", True)
    session = agent.session
    assert (session["status"]["state"], session["warning"]) == ("working", None)
    assert datetime.fromisoformat(session["status"]["since"]) == since - duration
    agent.fire("Stop")
    agent.wait_for_state("done")


def test_a_long_transcript_is_read_to_its_end_before_anything_is_shown(tmp_path, monkeypatch):
    monkeypatch.setattr(tail, "MAX_BYTES_AT_ONCE", 100)
    (file := tmp_path / "projects" / "home" / "id.jsonl").parent.mkdir(parents=True)
    file.write_text("".join(f"{json.dumps(reply(str(number), f'Reply {number}'))}\n" for number in range(10)))
    harness = StatusHarness("claude", cli_folder=str(tmp_path), conversation={"id": "id"})
    run_async(harness.container.get(TranscriptWatch).catch_up(harness.record))
    conversation = harness.record.conversation
    assert (conversation.last_message, conversation.usage.output_tokens) == ("Reply 9", 100)
