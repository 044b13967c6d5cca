"""Parses the log of Kimi's main agent, for its status and for the transcript viewer."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path

from termyard.agents.processes import is_led_by
from termyard.agents.status_sources import AgentEvent, ModelReading, TranscriptReader, TranscriptSpec, blocked_turn
from termyard.agents.tool_calls import NativeQuestions, ToolCall, as_text
from termyard.agents.transcripts.entries import (
    EntryKind,
    ParsedItem,
    entry,
    text_entry,
    text_of,
    tool_call,
    tool_result,
)
from termyard.agents.transcripts.jsonl import JsonlPager
from termyard.agents.transcripts.tail import TokenCounter
from termyard.model.base import Json
from termyard.model.choices import Mode, ModeInForce, is_name
from termyard.model.signals import Asked, Closed, Finished, Prompted
from termyard.model.status import RequestKind, State

SET_MODE, ASKS = "permission.set_mode", "manual"
POLICIES = {"yolo": (Mode.AUTO, "Ask When Needed"), "auto": (Mode.BYPASS, "Never Ask")}
INPUT_COUNTS = ("inputOther", "inputCacheRead", "inputCacheCreation")
DENIAL = re.compile(r'Tool "[^"]+" was not run because')
MAY_APPEND = "Kimi doesn't say whether this replaces the file or adds to its end"
REMEMBERED_PROCESSES = 256


def find_folder(env: Mapping[str, str]) -> Path:
    return Path(env["HOME"], env.get("KIMI_CODE_HOME") or ".kimi-code")


def read_process(folder: Path, leader: int) -> AgentEvent | None:
    """Return the conversation of a terminal's Kimi, which puts a file named for its pid in each that it has open."""
    markers = _markers_of(folder, leader)
    if not (len(markers) == 1 and markers[0].exists()):
        with suppress(OSError):
            everyone = folder.glob("sessions/*/*/presence/*.json")
            markers[:] = [each for each in everyone if is_led_by(each.name.partition("-")[0], leader)]
    match list({each.parents[1].name for each in markers}):
        case [id] if is_name(id):
            return AgentEvent(conversation_id=id)
    return None


@lru_cache(REMEMBERED_PROCESSES)
def _markers_of(_folder: Path, _leader: int) -> list[Path]:
    """The files last found for a process, so that a poll need not search every conversation."""
    return []


def mode_in_force(policy: str, *, is_planning: bool) -> ModeInForce:
    if policy not in POLICIES:
        return ModeInForce(mode=Mode.PLAN if is_planning else Mode.MANUAL)
    mode, label = POLICIES[policy]
    if is_planning:  # That stops edits only. Commands follow the policy.
        return ModeInForce(mode=Mode.PLAN, name=f"Plan, {label}", args=(f"--{policy}", "--plan"))
    return ModeInForce(mode=mode)


class Reader(TranscriptReader):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._tokens = TokenCounter()
        self._policy, self._is_planning = ASKS, False
        self._reply = ""

    def read(self, record: Json) -> Iterator[AgentEvent]:
        if record["type"] == SET_MODE:
            self._policy = record["mode"]
        elif record["type"] in ("plan_mode.enter", "plan_mode.exit", "plan_mode.cancel"):
            self._is_planning = record["type"] == "plan_mode.enter"
        else:
            yield from (replace(event, at=_time_of(record)) for event in self._events(record))
            return
        # It has no time, because a mode that an earlier process saved is still in force.
        yield AgentEvent(permission_mode=mode_in_force(self._policy, is_planning=self._is_planning))

    def _events(self, record: Json) -> Iterator[AgentEvent]:
        match record:
            case {"type": "profile.bind" | "config.update", "modelAlias": str(alias)}:
                yield AgentEvent(model=ModelReading(alias))
            case {"type": "turn.prompt"}:
                self._reply = ""
                yield AgentEvent(Prompted(), has_history=True)
            case {"type": "context.append_message", "message": {"origin": {"kind": "user"}, "content": content}}:
                yield AgentEvent(prompt=text_of(content))
            case {"type": "prompt.steered", "content": content}:
                yield AgentEvent(prompt=text_of(content))
            case {"event": {"type": "content.part", "part": {"type": "text", "text": str(text)}}}:
                self._reply = text
                yield AgentEvent(last_message=text)
            case {"event": {"type": "step.end", "uuid": str(step), "usage": dict(counts)}}:
                input_tokens = sum(counts.get(name) or 0 for name in INPUT_COUNTS)
                yield AgentEvent(usage=self._tokens.count(step, input_tokens, counts["output"]))
            case {"type": "interaction.request", "id": str(id), "kind": "question", "request": request}:
                questions = NativeQuestions.model_validate(request).view()
                asked = Asked(RequestKind.QUESTION, id, questions=questions, is_answerable=True, is_tentative=True)
                yield AgentEvent(asked, questions[0].text)
            case {"type": "interaction.request", "id": str(id), "kind": "approval", "request": request}:
                asked, summary = _approval(request["toolName"], request["display"])
                yield AgentEvent(replace(asked, key=id, is_tentative=True), summary)
            case {"type": "interaction.resolved", "id": str(id)}:
                yield AgentEvent(Closed(id))
            case {"type": "turn.ended", "reason": "completed"}:
                yield AgentEvent(Finished(State.DONE), self._reply)
            case {"type": "turn.ended", "reason": "blocked"}:  # The prompt's text is not saved.
                yield replace(blocked_turn("", record.get("error", {}).get("message", "")), prompt=None)


def _approval(tool: str, display: Json) -> tuple[Asked, str]:
    """Describe a request by what its dialog displays. The call's own arguments are saved only after the answer."""
    match display:
        case {"kind": "command", "command": str(command)}:
            call = ToolCall(tool, {"command": command})
            sign = f"{command}\n{display.get('description') or ''}"
            return replace(call.permission(display.get("cwd")), sign=sign), call.summary
        case {"kind": "file_io", "path": str(path), "content": str(content)}:
            call = ToolCall(tool, {"path": path, "content": content})
            notes = (MAY_APPEND,) if Path(path).exists() else ()
            return replace(call.permission(), sign=path, notes=notes), call.summary
        case {"kind": "file_io", "path": str(path), "before": str(before), "after": str(after)}:
            call = ToolCall(tool, {"path": path, "old_string": before, "new_string": after})
            return replace(call.permission(), sign=path), call.summary
    return Asked(RequestKind.PERMISSION, detail=as_text(display), tool=tool, is_answerable=True), tool


def parse_record(record: Json) -> Iterator[ParsedItem]:
    at = _time_of(record)
    id = f"{record['type']}-{record['time']}"
    match record:
        case {"type": "context.append_message", "message": {"origin": {"kind": "user"}} as message}:
            yield from text_entry(EntryKind.PROMPT, message.get("id") or id, at, text_of(message["content"]))
        case {"message": {"origin": {"kind": "shell_command", "phase": "input"}, "content": content}}:
            command = text_of(content).removeprefix("<bash-input>").removesuffix("</bash-input>")
            yield entry(EntryKind.PROMPT, id, at, f"! {command.strip()}")
        case {"event": {"type": "content.part", "uuid": uuid, "part": {"type": "text", "text": text}}}:
            yield from text_entry(EntryKind.MESSAGE, uuid, at, text)
        case {"event": {"type": "tool.call"} as call}:
            yield tool_call(call["toolCallId"], at, call["name"], call.get("args"), record=call["uuid"])
        case {"event": {"type": "tool.result", "toolCallId": call, "result": result}}:
            text = text_of(result.get("output"))
            yield tool_result(call, text, has_failed=bool(result.get("isError")), is_denied=bool(DENIAL.match(text)))
        case {"type": "context.apply_compaction"}:
            yield entry(EntryKind.COMPACTION, id, at)
        case {"type": "turn.ended", "reason": "cancelled"}:
            yield entry(EntryKind.INTERRUPT, id, at)
        case {"type": "turn.ended", "reason": "failed"}:
            yield entry(EntryKind.ERROR, id, at, record.get("error", {}).get("message", ""))


def _time_of(record: Json) -> datetime:
    return datetime.fromtimestamp(record["time"] / 1000, UTC)


TRANSCRIPTS = TranscriptSpec(lambda id: f"sessions/*/{id}/agents/main/wire.jsonl", Reader, read_process, find_folder)
PAGER = JsonlPager(TRANSCRIPTS, parse_record)
