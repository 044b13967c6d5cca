"""OpenAI's Chat Completions API, for the scripted model server."""

import json
import uuid

from tests.agents.model_steps import Call, hold

ROUTE = r"/chat/completions$"


def messages(body):
    return [(message["role"], message.get("content") or "") for message in body["messages"]]


def results(body):
    return [content for role, content in messages(body) if role == "tool"]


def error(step):
    return {"error": {"type": "invalid_request_error", "message": step.message, "param": None, "code": None}}


def events(step, model):
    base = {"id": f"chatcmpl-{uuid.uuid4().hex}", "object": "chat.completion.chunk", "created": 0, "model": model}

    def chunk(delta, reason=None):
        return base | {"choices": [{"index": 0, "delta": delta, "finish_reason": reason}]}

    yield chunk({"role": "assistant", "content": step.text})
    hold(step)
    if isinstance(step, Call):
        function = {"name": step.tool, "arguments": json.dumps(step.input)}
        call = {"index": 0, "id": f"call_{uuid.uuid4().hex}", "type": "function", "function": function}
        yield chunk({"tool_calls": [call]})
    usage = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
    yield chunk({}, "tool_calls" if isinstance(step, Call) else "stop") | {"usage": usage}
