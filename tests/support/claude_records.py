"""Builds records of Claude Code's transcript."""

import uuid
from datetime import UTC, datetime

from tests.support.fake_claude import reply


def record(kind, **fields):
    return {"type": kind, "uuid": str(uuid.uuid4()), "timestamp": datetime.now(UTC).isoformat()} | fields


def prompt(content, **fields):
    return record("user", message={"content": content}, **fields)


def message(text, **fields):
    return record("assistant", message=reply(str(uuid.uuid4()), text)["message"], **fields)


def call(id, tool="Bash", **arguments):
    block = {"type": "tool_use", "id": id, "name": tool, "input": arguments}
    return record("assistant", message=reply(id)["message"] | {"content": [block]})


def result(id, text, is_error=False):
    return prompt([{"type": "tool_result", "tool_use_id": id, "content": text, "is_error": is_error}])
