"""A transcript tells a denied call from a failed one, and marks each photo once."""

import pytest

from tests.backends.test_transcript_entries import codex_item, page_of, read, save
from tests.support.claude_records import call, prompt, result


def copilot(id, code):
    yield {"type": "tool.execution_start", "data": {"toolCallId": id, "toolName": "bash", "arguments": {}}}
    yield {"type": "tool.execution_complete", "data": {"toolCallId": id, "success": False, "error": {"code": code}}}


DENIED_THEN_FAILED = {
    "claude": [
        *(call("a", command="rm x"), result("a", "The user denied this.", is_error=True)),
        *(call("b", command="make"), result("b", "Exit code 2\nThe user denied this", is_error=True)),
    ],
    "codex": [
        codex_item("CommandExecution", "a", command=["/bin/bash", "-lc", "rm x"], status="declined"),
        codex_item("CommandExecution", "b", command=["/bin/bash", "-lc", "make"], status="failed"),
    ],
    "copilot": [*copilot("a", "rejected"), *copilot("b", "failure")],
}


@pytest.mark.parametrize("agent", DENIED_THEN_FAILED)
def test_only_a_call_that_was_not_allowed_is_denied(tmp_path, agent):
    save(tmp_path, agent, DENIED_THEN_FAILED[agent])
    tools = [each.tool for each in page_of(tmp_path, agent).entries]
    assert [(tool.state, tool.denied) for tool in tools] == [("failed", True), ("failed", False)]


def test_a_photo_that_the_text_already_marks_is_not_marked_again(tmp_path):
    blocks = [{"type": "text", "text": "See [Image #1]"}, {"type": "image"}, {"type": "image"}]
    assert read(tmp_path, "claude", prompt(blocks)) == [("prompt", "See [Image #1]\n[Image]")]


def test_grok_does_not_list_a_photo_as_a_prompt_of_its_own(tmp_path):
    def chunk(id, **content):
        update = {"sessionUpdate": "user_message_chunk", "content": content}
        return {"params": {"update": update, "_meta": {"eventId": id, "agentTimestampMs": 0}}}

    records = chunk("a", type="text", text="See [Image #1]"), chunk("b", type="image")
    assert read(tmp_path, "grok", *records) == [("prompt", "See [Image #1]")]
