"""OpenAI's Responses API, for the scripted model server. A tool in a namespace is called as `namespace.name`."""

import json
import uuid

from tests.agents.model_apis import openai_chat
from tests.agents.model_steps import Call, hold

ROUTE = r"/responses$"
# The roles of items that name none. A message from another agent counts as a user's prompt.
ROLES = {"function_call": "assistant", "function_call_output": "tool", "agent_message": "user"}

error = openai_chat.error


def messages(body):
    return [(item.get("role") or ROLES.get(item["type"]), item.get("content") or "") for item in body["input"]]


def results(body):
    return [item["output"] for item in body["input"] if item.get("type") == "function_call_output"]


def events(step, model):
    response, output = {"id": f"resp_{uuid.uuid4().hex}", "model": model}, []
    yield {"type": "response.created", "response": response}
    if step.text:
        item = {"id": f"msg_{uuid.uuid4().hex}", "type": "message", "role": "assistant", "content": []}
        yield {"type": "response.output_item.added", "output_index": 0, "item": item}
        yield {"type": "response.output_text.delta", "output_index": 0, "item_id": item["id"], "delta": step.text}
        output.append(item | {"content": [{"type": "output_text", "text": step.text}]})
    hold(step)
    if isinstance(step, Call):
        namespace, _, name = step.tool.rpartition(".")
        call = {"type": "function_call", "call_id": f"call_{uuid.uuid4().hex}", "name": name}
        output.append(call | {"arguments": json.dumps(step.input)} | ({"namespace": namespace} if namespace else {}))
    for index, item in enumerate(output):
        yield {"type": "response.output_item.done", "output_index": index, "item": item}
    usage = {"input_tokens": 100, "output_tokens": 10, "total_tokens": 110}
    yield {"type": "response.completed", "response": response | {"output": output, "usage": usage}}
