"""OpenAI's Responses API, for replies of text."""

import uuid

ROUTE = r"/responses$"


def messages(body):
    return [(item["role"], item["content"]) for item in body["input"] if "role" in item and "content" in item]


def events(step, model):
    response = {"id": f"resp_{uuid.uuid4().hex}", "model": model}
    item = {"id": f"msg_{uuid.uuid4().hex}", "type": "message", "role": "assistant", "content": []}
    whole = item | {"content": [{"type": "output_text", "text": step.text}]}
    usage = {"input_tokens": 100, "output_tokens": 10, "total_tokens": 110}
    yield {"type": "response.created", "response": response}
    yield {"type": "response.output_item.added", "output_index": 0, "item": item}
    yield {"type": "response.output_text.delta", "output_index": 0, "item_id": item["id"], "delta": step.text}
    yield {"type": "response.output_item.done", "output_index": 0, "item": whole}
    yield {"type": "response.completed", "response": response | {"output": [whole], "usage": usage}}
