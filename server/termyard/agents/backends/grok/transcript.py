"""Parses Grok's log of session updates, for its status and for the transcript viewer."""

import json
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from termyard.agents import jsonc
from termyard.agents.processes import is_led_by
from termyard.agents.status_sources import AgentEvent, ModelReading, TranscriptReader, TranscriptSpec, blocked_turn
from termyard.agents.tool_calls import NativeQuestions, ToolCall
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
from termyard.agents.transcripts.tail import PARSE_ERRORS, TokenCounter
from termyard.model import signals
from termyard.model.base import Json
from termyard.model.choices import is_name
from termyard.model.status import RequestKind, State
from termyard.model.usage import Usage

DENIALS = ("User rejected the execution", "User cancelled the execution", "The user elected to avoid running")
RULE_DENIAL = "was not executed: "
OUTCOMES = ("completed", "failed")
ENDINGS = {"completed": State.DONE, "error": State.ERROR}
LAST_EVENTS_BYTES = 4096


def find_folder(env: Mapping[str, str]) -> Path:
    return Path(env["HOME"], env.get("GROK_HOME") or ".grok")


def read_config(folder: Path) -> Json:
    with suppress(OSError, ValueError):
        return tomllib.loads((folder / "config.toml").read_text())
    return {}


def _listed_id(folder: Path, saved: str) -> str | None:
    """Return the id that `--model` takes. For a model of the user's own, Grok may save the name that its API takes."""
    own = read_config(folder).get("model", {})
    ids = [] if saved in own else [id for id, fields in own.items() if fields.get("model") == saved]
    return None if len(ids) > 1 else next(iter(ids), saved)


def read_process(folder: Path, leader: int) -> AgentEvent | None:
    """Return the conversation of a terminal's Grok. With several open, as from its dashboard, none is certain."""
    with suppress(OSError, *PARSE_ERRORS):
        entries = json.loads((folder / "active_sessions.json").read_bytes())
        match [each for each in entries if is_led_by(each["pid"], leader)]:
            case [{"session_id": str(id), "cwd": str(cwd)}] if is_name(id):
                return AgentEvent(conversation_id=id, folder=cwd)
    return None


class Reader(TranscriptReader):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._tokens = TokenCounter()
        self._reply = ""
        self._is_retrying = False
        self._versions: dict[str, tuple[int, int]] = {}

    def read(self, record: Json) -> Iterator[AgentEvent]:
        update, meta = record["params"]["update"], record["params"]["_meta"]
        if self._is_retrying and "streamStartMs" in meta:
            self._is_retrying = False
            yield AgentEvent(signals.RetryEnded(), at=_time_of(record))
        yield from (replace(event, at=_time_of(record)) for event in self._events(update, meta))
        if "totalTokens" in meta:
            yield AgentEvent(usage=Usage(context_tokens=meta["totalTokens"]))

    def poll_other_files(self) -> Iterator[AgentEvent]:
        if ending := self._last_ending():
            yield ending
        if summary := self._read_if_changed("summary.json"):
            model = _listed_id(self.path.parents[3], summary["current_model_id"])
            reading = ModelReading(model, {"effort": summary.get("reasoning_effort")})
            at = datetime.fromisoformat(summary["updated_at"])
            yield AgentEvent(title=summary.get("generated_title"), model=reading, at=at)
        if counts := self._read_if_changed("signals.json"):
            yield AgentEvent(usage=Usage(context_window=counts["contextWindowTokens"] or None))

    def _events(self, update: Json, meta: Json) -> Iterator[AgentEvent]:
        match update:
            case {"sessionUpdate": "user_message_chunk", "content": {"text": str(text)}, "_meta": {"promptIndex": _}}:
                self._reply = ""
                yield AgentEvent(signals.Prompted(), prompt=text, has_history=True)
            case {"sessionUpdate": "agent_message_chunk", "content": {"text": str(text)}}:
                self._reply = text
                yield AgentEvent(last_message=text)
            case {"sessionUpdate": "tool_call", "toolCallId": str(id), "title": str(tool), "rawInput": dict(arguments)}:
                yield self._expect(id, ToolCall(tool, arguments))
            case {"sessionUpdate": "tool_call_update", "toolCallId": str(id), "status": status} if status in OUTCOMES:
                yield AgentEvent(signals.Closed(id))
            case {"sessionUpdate": "subagent_spawned", "subagent_id": str(id)}:
                yield AgentEvent(signals.SubagentStarted(id, outlasts_turn=True), update.get("description") or "")
            case {"sessionUpdate": "subagent_finished", "subagent_id": str(id)}:
                yield AgentEvent(signals.Closed(id))
            case {"sessionUpdate": "retry_state", "type": "retrying"}:
                self._is_retrying = True
                yield AgentEvent(signals.Retrying(update["attempt"], update["max_retries"]), update["reason"])
            case {"sessionUpdate": "turn_completed"} if meta.get("cancellationCategory") == "HookDenied":
                reason = meta.get("cancellationContext", {}).get("reason", "")
                yield replace(blocked_turn("", reason), prompt=None, blocked=None)
            # This comes before the prompt shows in its queue. The prompt's text is not saved.
            case {"sessionUpdate": "hook_annotation", "message": str(text)} if text.startswith("⚠ Prompt blocked by"):
                yield AgentEvent(blocked=text.partition(": ")[2])
            case {"sessionUpdate": "turn_completed"}:
                yield self._ending(update)
                if counts := update.get("usage"):
                    usage = self._tokens.count(update["prompt_id"], counts["inputTokens"], counts["outputTokens"])
                    yield AgentEvent(usage=usage.replace(context_tokens=None))  # They add up all the turn's requests.

    def _ending(self, update: Json) -> AgentEvent:
        match update["stop_reason"]:
            case "cancelled":
                return AgentEvent(signals.StateReported(State.IDLE))
            case "error":
                return AgentEvent(signals.Finished(State.ERROR), update.get("agent_result") or "")
        return AgentEvent(signals.Finished(State.DONE), self._reply)

    def _expect(self, id: str, call: ToolCall) -> AgentEvent:
        """Describe the dialog that this call may bring up, with the `sign` that it would show."""
        if call.tool == "ask_user_question":
            questions = NativeQuestions.model_validate(call.arguments).view()
            asked = signals.Asked(RequestKind.QUESTION, id, questions=questions, is_answerable=True, is_tentative=True)
            return AgentEvent(asked, questions[0].text)
        cwd, description = self._cwd(), call.arguments.get("description") or ""
        if "command" in call.arguments:
            sign = f"{description}\n{call.subject}"
        else:  # A path is shown as the model gave it.
            sign = call.subject if call.is_plain else f"Allow {description}?"
        return AgentEvent(replace(call.permission(cwd), key=id, sign=sign, is_tentative=True), call.summary)

    def _last_ending(self) -> AgentEvent | None:
        """Read a turn's end from the event log, since the title can say idle before the transcript has it."""
        if not self._has_changed(path := self.path.with_name("events.jsonl")):
            return None
        with path.open("rb") as file:
            file.seek(max(0, path.stat().st_size - LAST_EVENTS_BYTES))
            last = next((line for line in reversed(file.read().splitlines()) if b'"type":"turn_' in line), b"")
        with suppress(*PARSE_ERRORS):
            event = json.loads(last)
            return AgentEvent(signals.Finished(ENDINGS[event["outcome"]]), at=datetime.fromisoformat(event["ts"]))
        return None

    def _cwd(self) -> str | None:
        with suppress(OSError, *PARSE_ERRORS):
            return str(json.loads(self.path.with_name("summary.json").read_bytes())["info"]["cwd"])
        return None

    def _read_if_changed(self, name: str) -> Json | None:
        path = self.path.with_name(name)
        return jsonc.read(path) if self._has_changed(path) else None

    def _has_changed(self, path: Path) -> bool:
        if not path.exists():
            return False
        known, found = self._versions.get(path.name), path.stat()
        self._versions[path.name] = found.st_mtime_ns, found.st_size
        return self._versions[path.name] != known


def parse_record(record: Json) -> Iterator[ParsedItem]:
    update, meta, at = record["params"]["update"], record["params"]["_meta"], _time_of(record)
    id = f"{meta['eventId']}-{meta['agentTimestampMs']}"
    match update:
        case {"sessionUpdate": "user_message_chunk", "content": {"_meta": {"bash_command": command}}}:
            yield entry(EntryKind.PROMPT, id, at, f"! {command}")
        case {"sessionUpdate": "user_message_chunk", "content": {"type": "image"}}:
            return  # The prompt's text has already marked it.
        # The reason for a denial is saved twice, the second time with the turn's id.
        case {"sessionUpdate": "user_message_chunk", "content": content} if "promptId" not in meta:
            if not update.get("_meta", {}).get("hideFromScrollback"):
                yield from text_entry(EntryKind.PROMPT, id, at, text_of([content]))
        case {"sessionUpdate": "agent_message_chunk", "content": content}:
            yield from text_entry(EntryKind.MESSAGE, id, at, text_of([content]))
        case {"sessionUpdate": "tool_call", "toolCallId": call}:
            name = update.get("_meta", {}).get("x.ai/tool", {}).get("name") or update["title"]
            yield tool_call(call, at, name, update.get("rawInput"), record=id)
        case {"sessionUpdate": "tool_call_update", "toolCallId": call, "status": status} if status in OUTCOMES:
            output = update.get("rawOutput") or {}
            shown = text_of([each["content"] for each in update.get("content") or () if "content" in each])
            has_failed = status == "failed" or bool(output.get("exit_code"))
            is_denied = status == "failed" and (shown.startswith(DENIALS) or RULE_DENIAL in shown)
            result = shown or output.get("output_for_prompt") or ""
            yield tool_result(call, result, has_failed=has_failed, is_denied=is_denied)
        case {"sessionUpdate": "compaction_checkpoint"}:
            yield entry(EntryKind.COMPACTION, id, at)
        case {"sessionUpdate": "turn_completed", "stop_reason": "error"}:
            yield entry(EntryKind.ERROR, id, at, update.get("agent_result") or "")
        case {"sessionUpdate": "turn_completed", "stop_reason": "cancelled"}:
            if not meta.get("cancellationCategory", "").startswith(("Permission", "Hook")):
                yield entry(EntryKind.INTERRUPT, id, at)


def _time_of(record: Json) -> datetime:
    return datetime.fromtimestamp(record["params"]["_meta"]["agentTimestampMs"] / 1000, UTC)


TRANSCRIPTS = TranscriptSpec(lambda id: f"sessions/*/{id}/updates.jsonl", Reader, read_process, find_folder)
PAGER = JsonlPager(TRANSCRIPTS, parse_record)
