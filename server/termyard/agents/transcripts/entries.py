"""The entries of a conversation, which are the same for every CLI. Making one clips it."""

import json
import re
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum
from typing import Literal, Self

from pydantic import Field

from termyard.agents.tool_calls import ToolCall
from termyard.model.base import Json, Output

MAX_TEXT_LENGTH = 100_000
MAX_TOOL_TEXT_LENGTH = 4000
MAX_SUMMARY_LENGTH = 200
CONTROL_SEQUENCE = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]")
PATCHED_FILE = re.compile(r"^\*\*\* (?:Add|Update|Delete) File: (.*)", re.MULTILINE)
IMAGE = "[Image]"
REWRITE_WINDOW = timedelta(milliseconds=250)


class EntryKind(StrEnum):
    PROMPT = "prompt"
    MESSAGE = "message"
    TOOL = "tool"
    ERROR = "error"
    INTERRUPT = "interrupt"
    COMPACTION = "compaction"


class ToolUse(Output):
    name: str
    input: str
    state: Literal["pending", "done", "failed"]
    """`pending` until a result is saved. It stays so if the CLI was killed first."""
    result: str


class TranscriptEntry(Output):
    id: str
    kind: EntryKind
    at: datetime
    text: str
    """Markdown in a message, and one line for a tool call. A long one loses its middle, and says so."""
    tool: ToolUse | None = None
    # The model's name for a tool call, by which its outcome finds it.
    call: str = Field("", exclude=True)

    @property
    def is_pending(self) -> bool:
        return self.tool is not None and self.tool.state == "pending"

    @property
    def length(self) -> int:
        return len(self.text) + (len(self.tool.input) + len(self.tool.result) if self.tool else 0)

    def settled(self, tool_result: "ToolResult | None") -> Self:
        if not (tool_result and self.tool and self.is_pending):
            return self
        ending = {"state": "failed" if tool_result.has_failed else "done", "result": tool_result.result}
        return self.model_copy(update={"tool": self.tool.model_copy(update=ending)})


@dataclass(frozen=True)
class ToolResult:
    """How a tool call ended, for the CLIs that save this apart from the call."""

    call: str
    result: str
    has_failed: bool
    kind = EntryKind.TOOL


@dataclass(frozen=True)
class HistoryRewrite:
    """A sign that old history was written anew. The prompts that were saved in the same breath are no new ones."""

    at: datetime

    def covers(self, told: TranscriptEntry | ToolResult) -> bool:
        if isinstance(told, ToolResult) or told.kind is not EntryKind.PROMPT:
            return False
        return timedelta() <= self.at - told.at <= REWRITE_WINDOW


ParsedItem = TranscriptEntry | ToolResult | HistoryRewrite


def entry(kind: EntryKind, id: str, at: datetime, text: str = "") -> TranscriptEntry:
    return TranscriptEntry(id=clip(id, MAX_SUMMARY_LENGTH), kind=kind, at=at, text=clip(text.strip(), MAX_TEXT_LENGTH))


def text_entry(kind: EntryKind, id: str, at: datetime, text: str) -> list[TranscriptEntry]:
    """None for no words, as in a reply that only calls a tool."""
    return [entry(kind, id, at, text)] if text.strip() else []


def tool_call(id: str, at: datetime, name: str, arguments: object, *, record: str = "") -> TranscriptEntry:
    """The arguments may be no object. Its record's id sets it apart, where a model names every call alike."""
    fields = arguments if isinstance(arguments, dict) else {}
    text = "" if fields or not arguments else str(arguments)
    call = ToolCall(clip(name, MAX_SUMMARY_LENGTH), fields or {"description": _summarize(text)})
    summary = " ".join(call.summary[: 2 * MAX_SUMMARY_LENGTH].split())
    if len(summary) > MAX_SUMMARY_LENGTH:
        summary = f"{summary[: MAX_SUMMARY_LENGTH - 1]}…"
    input = (
        call.subject if call.is_plain and call.subject == fields.get("command") else text or _format_arguments(fields)
    )
    tool = ToolUse(name=call.tool, input=clip(input, MAX_TOOL_TEXT_LENGTH), state="pending", result="")
    return entry(EntryKind.TOOL, record + id, at, summary).model_copy(update={"tool": tool, "call": id})


def tool_result(call: str, result: str, *, has_failed: bool) -> ToolResult:
    return ToolResult(call, CONTROL_SEQUENCE.sub("", clip(result.strip("\r\n"), MAX_TOOL_TEXT_LENGTH)), has_failed)


def text_of(content: str | list[Json] | None) -> str:
    """Of a string or of blocks, which every model's API has in much the same shape."""
    if isinstance(content, str):
        return content
    parts = (IMAGE if "image" in block.get("type", "").lower() else block.get("text") for block in content or ())
    return "\n".join(filter(None, parts))


def without_tag(text: str, tag: str) -> str:
    """Also without what it encloses."""
    first, *others = text.split(f"<{tag}>")
    closed = (each.partition(f"</{tag}>") for each in others)
    return first + "".join(rest if end else f"<{tag}>{inside}" for inside, end, rest in closed)


def clip(text: str, length: int) -> str:
    """Keeps both ends, since a command says last why it failed. Half of a surrogate pair could not be sent."""
    if len(text) > length:
        half = length // 2
        text = f"{text[:half]}\n\n[{len(text) - 2 * half:,} characters left out]\n\n{text[-half:]}"
    return text.encode(errors="replace").decode()


def _summarize(text: str) -> str:
    """Of a patch, the files that it changes."""
    return ", ".join(PATCHED_FILE.findall(text)) or text


def _format_arguments(arguments: Json) -> str:
    """Not as JSON, in which a file or a script would be one line of escapes."""
    texts = {
        name: value if isinstance(value, str) else json.dumps(value, indent=2, ensure_ascii=False)
        for name, value in arguments.items()
    }
    return "\n".join(f"{name}:\n{text}" if "\n" in text else f"{name}: {text}" for name, text in texts.items())
