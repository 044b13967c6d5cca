"""OpenAI's Chat Completions API, for replies of text and calls of tools."""

import json
import uuid

from tests.agents.steps import Call

ROUTE = r"/chat/completions$"


def messages(body):
    return [(message["role"], message.get("content") or "") for message in body["messages"]]


def events(step, model):
    chunk = {"id": f"chatcmpl-{uuid.uuid4().hex}", "object": "chat.completion.chunk", "created": 0, "model": model}
    delta, reason = {"role": "assistant", "content": step.text}, "stop"
    if isinstance(step, Call):
        function = {"name": step.tool, "arguments": json.dumps(step.input)}
        call = {"index": 0, "id": f"call_{uuid.uuid4().hex}", "type": "function", "function": function}
        delta, reason = delta | {"tool_calls": [call]}, "tool_calls"
    usage = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
    yield chunk | {"choices": [{"index": 0, "delta": delta, "finish_reason": None}]}
    yield chunk | {"choices": [{"index": 0, "delta": {}, "finish_reason": reason}], "usage": usage}
