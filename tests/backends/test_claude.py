"""Claude Code's transcript, in the cases that are slow to bring about in the real CLI."""

import pytest

from termyard.agents.backends.claude.transcript import BLOCKED, NO_MODEL, Reader
from termyard.model.signals import Finished
from termyard.model.status import State

CALL = {"id": "m1", "model": "opus", "usage": {"output_tokens": 1}, "content": [{"type": "tool_use"}]}
API_ERROR = {"id": "m2", "model": NO_MODEL, "content": [{"type": "text", "text": "API Error: 500"}]}


@pytest.mark.parametrize(("replies", "fact"), [([CALL], None), ([CALL, API_ERROR], Finished(State.ERROR))])
def test_a_blocked_prompt_is_an_error_only_once_the_turn_is_over(tmp_path, replies, fact):
    reader, stamp = Reader(tmp_path / "transcript.jsonl"), {"timestamp": "2026-01-01T00:00:00Z"}
    for message in replies:
        list(reader.read({"type": "assistant", "message": message} | stamp))
    [event] = reader.read({"type": "system", "content": BLOCKED} | stamp)
    assert event.fact == fact
