"""Pi's transcript and extension events."""

import json

import pytest

from termyard.agents.backends.pi import BACKEND
from termyard.agents.transcripts.tail import TranscriptTail
from termyard.model.signals import Finished, Progressed, Ready, StateReported
from termyard.model.status import State
from termyard.model.usage import Usage
from termyard.status.tracked import NEVER


def reply(id, text, **counts):
    usage = {"input": 0, "output": 0, "cacheRead": 0, "cacheWrite": 0} | counts
    content = [{"type": "text", "text": text}] if text else []
    return {"type": "message", "id": id, "message": {"role": "assistant", "content": content, "usage": usage}}


def summary_of(folder, *records):
    path = folder / "sessions" / "--project--" / "2026-12-25T17-51-39-295Z_id.jsonl"
    path.parent.mkdir(parents=True)
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return TranscriptTail(BACKEND.transcripts, folder, "id", NEVER).read().summary


def test_the_transcript_gives_usage_a_title_and_the_last_message(tmp_path):
    first, second = reply("a", "One", input=100, output=10), reply("b", "Two", input=20, cacheRead=110, output=5)
    summary = summary_of(tmp_path, first, {"type": "session_info", "name": "Lamp"}, second, reply("failed", ""))
    assert (summary.title, summary.last_message) == ("Lamp", "Two")
    assert summary.usage == Usage(input_tokens=230, output_tokens=15, context_tokens=135)


def test_a_reply_that_failed_leaves_the_counts_unknown(tmp_path):
    assert summary_of(tmp_path, reply("failed", "")).usage is None


@pytest.mark.parametrize(
    ("payload", "fact", "detail"),
    [
        ({"type": "session_start", "reason": "reload"}, Ready(), ""),
        ({"type": "session_start", "reason": "new"}, StateReported(State.IDLE), ""),
        ({"type": "tool_execution_start", "tool": "bash", "arguments": {"command": "ls"}}, Progressed(), "bash: ls"),
        ({"type": "tool_execution_start", "tool": "bash", "arguments": "{"}, Progressed(), "bash"),
        ({"type": "agent_end", "stop_reason": "stop", "text": "Lit."}, Finished(State.DONE), "Lit."),
        ({"type": "agent_end", "stop_reason": "aborted", "error": "Operation aborted"}, StateReported(State.IDLE), ""),
        ({"type": "agent_end", "stop_reason": "error", "error": "400: no"}, Finished(State.ERROR), "400: no"),
        ({"type": "model_select"}, None, ""),
    ],
)
def test_events_are_translated_into_facts(payload, fact, detail):
    meaning = BACKEND.hooks.translate(payload, None)
    assert (meaning.fact, meaning.detail) == (fact, detail)
