"""The transcript entries that all CLIs share, and constructors that limit their length."""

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
IMAGE_MARK = re.compile(r"\[Image #\d+\]")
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
    """`pending` until a result is saved, and for ever if the CLI was killed first."""
    result: str
    denied: bool = False
    """It is `failed` because the user, or a permission rule, did not let it run."""


class TranscriptEntry(Output):
    id: str
    kind: EntryKind
    at: datetime
    text: str
    """Markdown for a message, or one line for a tool call. The middle of a long text is left out."""
    tool: ToolUse | None = None
    # The model's id for a tool call, which links it to its result.
    call: str = Field("", exclude=True)

    @property
    def is_pending(self) -> bool:
        return self.tool is not None and self.tool.state == "pending"

    @property
    def length(self) -> int:
        return len(self.text) + (len(self.tool.input) + len(self.tool.result) if self.tool else 0)

    def with_result(self, tool_result: "ToolResult | None") -> Self:
        if not (tool_result and self.tool and self.is_pending):
            return self
        state = "failed" if tool_result.has_failed else "done"
        # A patch takes no time, so it can only be aborted at its permission dialog.
        denied = tool_result.is_denied or (tool_result.is_aborted and bool(PATCHED_FILE.search(self.tool.input)))
        return self.replace(tool=self.tool.replace(state=state, result=tool_result.result, denied=denied))


@dataclass(frozen=True)
class ToolResult:
    """The result of a tool call, for CLIs that save it separately."""

    call: str
    result: str
    has_failed: bool
    is_denied: bool = False
    # The user stopped it, and the CLI doesn't say whether it had started.
    is_aborted: bool = False
    kind = EntryKind.TOOL


@dataclass(frozen=True)
class HistoryRewrite:
    """Marks rewritten history. Prompts saved just before it are copies, not new ones."""

    at: datetime

    def covers(self, item: TranscriptEntry | ToolResult) -> bool:
        if isinstance(item, ToolResult) or item.kind is not EntryKind.PROMPT:
            return False
        return timedelta() <= self.at - item.at <= REWRITE_WINDOW


ParsedItem = TranscriptEntry | ToolResult | HistoryRewrite


def entry(kind: EntryKind, id: str, at: datetime, text: str = "") -> TranscriptEntry:
    return TranscriptEntry(id=clip(id, MAX_SUMMARY_LENGTH), kind=kind, at=at, text=clip(text.strip(), MAX_TEXT_LENGTH))


def text_entry(kind: EntryKind, id: str, at: datetime, text: str) -> list[TranscriptEntry]:
    """Return one entry, or none if the text is blank."""
    return [entry(kind, id, at, text)] if text.strip() else []


def tool_call(id: str, at: datetime, name: str, arguments: object, *, record: str = "") -> TranscriptEntry:
    """Build a pending call. `record` keeps ids unique if a model gives every call the same one."""
    fields = arguments if isinstance(arguments, dict) else {}
    text = "" if fields or not arguments else str(arguments)
    call = ToolCall(clip(name, MAX_SUMMARY_LENGTH), fields or {"description": _summarize(text)})
    summary = " ".join(call.summary[: 2 * MAX_SUMMARY_LENGTH].split())
    if len(summary) > MAX_SUMMARY_LENGTH:
        summary = f"{summary[: MAX_SUMMARY_LENGTH - 1]}…"
    is_command = call.is_plain and call.subject == fields.get("command")
    input = call.subject if is_command else text or _format_arguments(fields)
    tool = ToolUse(name=call.tool, input=clip(input, MAX_TOOL_TEXT_LENGTH), state="pending", result="")
    return entry(EntryKind.TOOL, record + id, at, summary).replace(tool=tool, call=id)


def tool_result(
    call: str, result: str, *, has_failed: bool, is_denied: bool = False, is_aborted: bool = False
) -> ToolResult:
    text = CONTROL_SEQUENCE.sub("", clip(result.strip("\r\n"), MAX_TOOL_TEXT_LENGTH))
    return ToolResult(call, text, has_failed, has_failed and is_denied, is_aborted)


def text_of(content: str | list[Json] | None) -> str:
    """Return the text of a string, or of a model API's content blocks."""
    if isinstance(content, str):
        return content
    parts = [IMAGE if "image" in block.get("type", "").lower() else block.get("text") for block in content or ()]
    # A prompt's text may already mark the place of each image.
    marks = {mark for part in parts for mark in IMAGE_MARK.findall(part or "")}
    for _ in range(min(len(marks), parts.count(IMAGE))):
        parts.remove(IMAGE)
    return "\n".join(filter(None, parts))


def without_tag(text: str, tag: str) -> str:
    """Remove a tag and its content."""
    first, *others = text.split(f"<{tag}>")
    closed = (each.partition(f"</{tag}>") for each in others)
    return first + "".join(rest if end else f"<{tag}>{inside}" for inside, end, rest in closed)


def clip(text: str, length: int) -> str:
    """Cut the middle, since errors come last, and replace lone surrogates, which can't be sent."""
    if len(text) > length:
        half = length // 2
        text = f"{text[:half]}\n\n[{len(text) - 2 * half:,} characters left out]\n\n{text[-half:]}"
    return text.encode(errors="replace").decode()


def _summarize(text: str) -> str:
    """Return a patch's file names, or else the text."""
    return ", ".join(PATCHED_FILE.findall(text)) or text


def _format_arguments(arguments: Json) -> str:
    """Format as `name: value`. In JSON, a file or a script would be one line of escapes."""
    texts = {
        name: value if isinstance(value, str) else json.dumps(value, indent=2, ensure_ascii=False)
        for name, value in arguments.items()
    }
    return "\n".join(f"{name}:\n{text}" if "\n" in text else f"{name}: {text}" for name, text in texts.items())
