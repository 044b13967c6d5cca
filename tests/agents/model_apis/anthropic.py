"""Anthropic's Messages API."""

import json
import uuid

from tests.agents.steps import Call, Say

ROUTE = r"/messages$"


def messages(body):
    return [(message["role"], message["content"]) for message in body["messages"]]


def events(step, model):
    usage = {"input_tokens": 100, "output_tokens": 10}
    message = {"id": f"msg_{uuid.uuid4().hex}", "type": "message", "role": "assistant", "model": model}
    yield {"type": "message_start", "message": message | {"content": [], "usage": usage}}
    blocks = [({"type": "text", "text": ""}, {"type": "text_delta", "text": step.text})] if step.text else []
    if isinstance(step, Call):
        start = {"type": "tool_use", "id": f"toolu_{uuid.uuid4().hex}", "name": step.tool, "input": {}}
        blocks.append((start, {"type": "input_json_delta", "partial_json": json.dumps(step.input)}))
    for index, (start, delta) in enumerate(blocks):
        yield {"type": "content_block_start", "index": index, "content_block": start}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    if isinstance(step, Say) and step.finish:
        step.finish.wait()
    stop_reason = "tool_use" if isinstance(step, Call) else "end_turn"
    yield {"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": usage}
    yield {"type": "message_stop"}
