"""Anthropic's Messages API, for the scripted model server."""

import json
import uuid

from tests.agents.model_steps import Call, hold

ROUTE = r"/messages$"


def messages(body):
    return [(message["role"], message["content"]) for message in body["messages"]]


def results(body):
    blocks = [block for _, content in messages(body) if isinstance(content, list) for block in content]
    return [block.get("content") for block in blocks if block["type"] == "tool_result"]


def error(step):
    return {"type": "error", "error": {"type": "invalid_request_error", "message": step.message}}


def events(step, model):
    usage = {"input_tokens": 100, "output_tokens": 10}
    message = {"id": f"msg_{uuid.uuid4().hex}", "type": "message", "role": "assistant", "model": model}
    yield {"type": "message_start", "message": message | {"content": [], "usage": usage}}
    if step.text:
        yield from _block(0, {"type": "text", "text": ""}, {"type": "text_delta", "text": step.text})
    hold(step)
    if isinstance(step, Call):
        start = {"type": "tool_use", "id": f"toolu_{uuid.uuid4().hex}", "name": step.tool, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step.input)}
        yield from _block(1 if step.text else 0, start, delta)
    stop_reason = "tool_use" if isinstance(step, Call) else "end_turn"
    yield {"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": usage}
    yield {"type": "message_stop"}


def _block(index, start, delta):
    yield {"type": "content_block_start", "index": index, "content_block": start}
    yield {"type": "content_block_delta", "index": index, "delta": delta}
    yield {"type": "content_block_stop", "index": index}
