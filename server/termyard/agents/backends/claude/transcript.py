"""Parses Claude Code's transcript, for its status and for the transcript viewer."""

import re
from collections.abc import Iterator
from pathlib import Path

from termyard.agents.backends.claude.process import read_process
from termyard.agents.status_sources import AgentEvent, ModelReading, TranscriptReader, TranscriptSpec, blocked_turn
from termyard.agents.transcripts.entries import (
    EntryKind,
    ParsedItem,
    entry,
    text_entry,
    text_of,
    tool_call,
    tool_result,
    without_tag,
)
from termyard.agents.transcripts.jsonl import JsonlPager
from termyard.agents.transcripts.tail import TokenCounter, time_of
from termyard.model.base import Json
from termyard.model.signals import StateReported
from termyard.model.status import State

INPUT_COUNTS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
INTERRUPT = "[Request interrupted by user"
BLOCKED = "UserPromptSubmit operation blocked by hook"
# A denied call's result starts with the CLI's own words, or with those of our hook.
DENIALS = ("The user doesn't want to proceed with this tool use", "The user denied this")
# The model name in a message that the CLI wrote itself, such as an error.
NO_MODEL = "<synthetic>"

# These mark CLI commands such as /clear, and text that it injects as the user.
INJECTED = ("<command-name>", "<local-command-", "<bash-stdout>", "<bash-stderr>", "<task-notification>")
PASTE_TAG = re.compile(r'<pasted_content id="\w+">\n?|\n?</pasted_content id="\w+">')
TOOL_ERROR_TAG = re.compile(r"</?tool_use_error>")
MODEL_SET = "<local-command-stdout>Set model to "
EFFORT_SET = re.compile(r"<local-command-stdout>Set effort level to (low|medium|high|xhigh|max)\b")
# The picker's result names a model only by its label.
LABELLED_CHOICES = {"(default)": "default", "in plan mode, else": "opusplan"}


class Reader(TranscriptReader):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._tokens = TokenCounter()
        self._is_named = False
        self._command_args = ""
        # The user has picked a model, and the next reply will give its id.
        self._has_picked = False
        # The last reply called a tool, so a queued prompt may be blocked while the turn goes on.
        self._is_in_turn = False

    def read(self, record: Json) -> Iterator[AgentEvent]:
        match record:
            case {"isSidechain": True}:
                return
            # Opening its agents view moves the conversation to a process of its daemon, under a new id.
            case {"type": "continued-in", "continuedInSessionId": str(id)}:
                yield AgentEvent(conversation_id=id, has_history=True)
            case {"type": "custom-title", "customTitle": str(title)}:
                self._is_named = True
                yield AgentEvent(title=title)
            case {"type": "ai-title", "aiTitle": str(title)} if not self._is_named:
                yield AgentEvent(title=title)
            case {"type": "assistant", "message": message} if message["model"] != NO_MODEL:
                self._is_in_turn, counts = bool(_blocks(message, "tool_use")), message["usage"]
                input_tokens = sum(counts.get(name) or 0 for name in INPUT_COUNTS)
                usage = self._tokens.count(message["id"], input_tokens, counts["output_tokens"])
                yield AgentEvent(has_history=True, last_message=_text_blocks(message), usage=usage)
                yield AgentEvent(model=self._model_of(record), at=time_of(record))
            case {"type": "assistant"}:  # Claude wrote this itself, such as an API error, and the turn is over.
                self._is_in_turn = False
            case {"type": "user", "message": {"content": str(text)}} if reading := self._read_command(text):
                yield AgentEvent(model=reading, at=time_of(record))
            # A version without OSC 7501 gives no other sign of Esc.
            case {"type": "user", "message": message} if (_text_blocks(message) or "").startswith(INTERRUPT):
                self._is_in_turn, at = False, time_of(record)
                yield AgentEvent(StateReported(State.IDLE), turn=record.get("promptId"), at=at)
            case {"type": "user", "message": {"content": str(text)}} | {"operation": "enqueue", "content": str(text)}:
                yield AgentEvent(prompt=text, at=time_of(record))
            case {"type": "user", "message": message} if prompt := _text_blocks(message):
                yield AgentEvent(prompt=prompt, at=time_of(record))
            case {"type": "system", "content": str(text)} if text.startswith(BLOCKED):
                reason = record.get("promptSubmitEnding", {}).get("ending", {}).get("reason") or ""
                at = time_of(record)
                yield AgentEvent(blocked=reason, at=at) if self._is_in_turn else blocked_turn(None, reason, at)

    def _model_of(self, reply: Json) -> ModelReading:
        has_picked, self._has_picked = self._has_picked, False
        model = reply.get("requestedModel") or reply["message"]["model"]
        return ModelReading(model, {"effort": reply.get("effort")}, is_selection=has_picked)

    def _read_command(self, text: str) -> ModelReading | None:
        """Read the result of /model or /effort."""
        if text.startswith("<command-name>"):
            self._command_args = _inside(text, "command-args").strip()
        if text.startswith(MODEL_SET):
            model = self._command_args or next((id for label, id in LABELLED_CHOICES.items() if label in text), None)
            self._has_picked = model is None
            return ModelReading(chosen={"model": model} if model else {})
        return ModelReading(chosen={"effort": found[1]}) if (found := EFFORT_SET.match(text)) else None


def _text_blocks(message: Json) -> str | None:
    blocks = message["content"] if isinstance(message["content"], list) else []
    return "\n".join(block["text"] for block in blocks if block["type"] == "text") or None


def parse_record(record: Json) -> Iterator[ParsedItem]:
    if any(record.get(flag) for flag in ("isSidechain", "isMeta", "isCompactSummary")):
        return
    id, at = record.get("uuid") or record["timestamp"], time_of(record)
    match record:
        case {"type": "system", "subtype": "compact_boundary"}:
            yield entry(EntryKind.COMPACTION, id, at)
        case {"type": "assistant", "isApiErrorMessage": True, "message": message}:
            yield entry(EntryKind.ERROR, id, at, text_of(message["content"]))
        case {"type": "assistant", "message": message} if message["model"] != NO_MODEL:
            yield from text_entry(EntryKind.MESSAGE, id, at, text_of(message["content"]))
            for block in _blocks(message, "tool_use"):
                yield tool_call(block["id"], at, block["name"], block["input"])
        case {"type": "user", "message": message} if results := _blocks(message, "tool_result"):
            for block in results:
                result = TOOL_ERROR_TAG.sub("", without_tag(text_of(block.get("content")), "system-reminder"))
                is_denied = result.startswith(DENIALS) or record.get("toolDenialKind") == "permission-rule"
                has_failed = bool(block.get("is_error"))
                yield tool_result(block["tool_use_id"], result, has_failed=has_failed, is_denied=is_denied)
        case {"type": "user", "message": message} if text_of(message["content"]).startswith(INTERRUPT):
            yield entry(EntryKind.INTERRUPT, id, at)
        case {"type": "user", "message": message} if _is_from_user(record):
            yield from text_entry(EntryKind.PROMPT, id, at, _as_typed(text_of(message["content"])))
        # This prompt was queued, and joined the running turn.
        case {"attachment": {"type": "queued_command", "commandMode": "prompt"} as queued} if _is_from_user(queued):
            yield from text_entry(EntryKind.PROMPT, id, at, _as_typed(text_of(queued["prompt"])))


def _blocks(message: Json, kind: str) -> list[Json]:
    return [block for block in message["content"] if block["type"] == kind] if type(message["content"]) is list else []


def _is_from_user(record: Json) -> bool:
    return not record.get("isMeta") and (record.get("origin") or {}).get("kind", "human") == "human"


def _as_typed(text: str) -> str:
    text = without_tag(text, "system-reminder").strip()
    if text.startswith("<command-message>"):  # A skill.
        return f"{_inside(text, 'command-name')} {_inside(text, 'command-args')}"
    if text.startswith("<bash-input>"):
        return f"! {_inside(text, 'bash-input')}"
    return "" if text.startswith(INJECTED) else PASTE_TAG.sub("", text)


def _inside(text: str, tag: str) -> str:
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0]


TRANSCRIPTS = TranscriptSpec(lambda id: f"projects/*/{id}.jsonl", Reader, read_process)
PAGER = JsonlPager(TRANSCRIPTS, parse_record)
