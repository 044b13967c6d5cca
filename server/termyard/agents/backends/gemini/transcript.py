"""Parses Gemini's transcript, the only source of a turn's result.

A message is rewritten as it changes. The viewer keeps what Gemini withdraws after Esc, as its screen does.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import psutil

from termyard.agents.backends.gemini.conversations import (
    MAX_DELAY,
    Conversation,
    NextConversationFinder,
    PromptLog,
    TypedText,
    read_prompt,
)
from termyard.agents.backends.gemini.terminal import questions_of
from termyard.agents.forms import are_distinct
from termyard.agents.status_sources import AgentEvent, TranscriptReader, TranscriptSpec, blocked_turn
from termyard.agents.tool_calls import ToolCall
from termyard.agents.transcripts.entries import (
    EntryKind,
    HistoryRewrite,
    ParsedItem,
    entry,
    text_entry,
    text_of,
    tool_call,
    tool_result,
    without_tag,
)
from termyard.agents.transcripts.jsonl import JsonlPager
from termyard.agents.transcripts.tail import PARSE_ERRORS, TokenCounter, time_of
from termyard.model.base import Json
from termyard.model.signals import Asked, BackgroundStarted, Closed, Finished, Progressed, Prompted, SubagentStarted
from termyard.model.status import RequestKind, State
from termyard.model.usage import Usage

API_ERROR = re.compile(r"\[API Error: (.*)\]", re.DOTALL)
STOPPED = ("Request cancelled.", "User cancelled the request.", "Agent execution stopped")
BLOCKED = "Agent execution blocked:"
SUBAGENT_TOOL = "invoke_agent"
# The CLI assumes this for every Gemini model.
GEMINI_WINDOW = 1_048_576

QUESTION_TOOL = "ask_user"
# These need no approval, or their dialog shows everything.
SKIPPED_TOOLS = {"read_file", "read_many_files", "list_directory", "glob", "grep_search", "update_topic", SUBAGENT_TOOL}

# This scripted reply follows a summary that replaces the history.
AFTER_SUMMARY = "Got it. Thanks for the additional context!"
NOTES = ("System: ", "[System", "<state_snapshot>")
WRAPPING = re.compile(r"^<untrusted_context>\n(Output: )?|(\nProcess Group PGID: \d+)?\n</untrusted_context>$")
EXIT_CODE = re.compile(r"^Exit Code: -?[1-9]\d*$", re.MULTILINE)
SHELL_TOOL = "run_shell_command"
IN_BACKGROUND = re.compile(r"Command (?:moved to|is running in) background\W+PID: (\d{1,9})\b")
DENIED = "[Operation Cancelled] Reason: User denied"
FINAL_STATUSES = ("success", "error", "cancelled")


class Reader(TranscriptReader):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._tokens = TokenCounter()
        self._log = PromptLog(path.parent.parent / "logs.json")
        self._finder = NextConversationFinder(path.parent, self._log)
        self._conversation: Conversation | None = None
        self._last_prompt: TypedText | None = None
        self._answered_at = datetime.min.replace(tzinfo=UTC)
        self._is_in_turn = False
        # A prompt or a result is held until the poll ends, since the next records may cancel it.
        self._held: AgentEvent | None = None
        # The pids of background commands. No record says that one has ended.
        self._background: set[int] = set()

    def read(self, record: Json) -> Iterator[AgentEvent]:
        match record:
            case {"sessionId": str(id), "startTime": str(start)}:
                self._conversation = Conversation(id, datetime.fromisoformat(start))
            case {"$set": {"summary": str(summary)}}:
                yield AgentEvent(title=summary)
            case {"type": "user"} if prompt := read_prompt(record):
                # A starting Gemini deletes other processes' empty transcripts, which then continue without a header.
                self._conversation = self._conversation or Conversation("", prompt.at)
                self._conversation.prompt = prompt
                self._is_in_turn, self._held = True, AgentEvent(Prompted(), at=prompt.at)
                yield AgentEvent(has_history=True)
                self._last_prompt = prompt
            case {"type": "gemini", "model": str()}:
                yield from self._read_reply(record)
            # A reply without a model is rewritten history, as after compression.
            case {"type": "gemini"} if self._held and isinstance(self._held.fact, Prompted):
                self._held = None
            # Between turns, other errors are those of its own commands.
            case {"type": "error", "content": str(text)} if self._is_in_turn or API_ERROR.match(text):
                self._end(State.ERROR, _error_message(text), record)
            case {"type": "warning", "content": str(text)} if text.startswith(BLOCKED):
                # A hook that rejects a reply leaves the same warning, with nothing typed in between.
                if typed := self._take_typed(at := time_of(record)):
                    self._held = blocked_turn(typed, text.removeprefix(BLOCKED).strip(), at)
            case {"type": "info", "content": str(text)} if text.startswith(STOPPED):
                self._end(State.IDLE, "", record)

    def poll_other_files(self) -> Iterator[AgentEvent]:
        for pid in [each for each in self._background if not psutil.pid_exists(each)]:
            self._background.remove(pid)
            yield AgentEvent(Closed(f"process-{pid}"))
        self._log.reload()
        self._conversation = self._conversation or self._header_from_log()
        held, self._held, conversation = self._held, None, self._conversation
        # Gemini also injects notes as the user, which start no turn.
        is_typed = conversation and conversation.prompt and self._log.typed_by(conversation.prompt)
        if held and (is_typed or not isinstance(held.fact, Prompted)):
            yield held
        if prompt := self._last_prompt:
            yield AgentEvent(prompt=prompt.text, at=prompt.at)
        self._last_prompt = None
        if conversation and (switch := self._finder.find(conversation)):
            yield switch

    def _take_typed(self, until: datetime) -> str:
        """Return the text typed since the last reply or block, which may include another process's."""
        self._log.reload()
        earliest = until - MAX_DELAY
        # A reply that seems to come later was stamped before the clock was set back.
        since, self._answered_at = self._answered_at if earliest < self._answered_at <= until else earliest, until
        return "\n".join(each.text for each in self._log.entries if since < each.at <= until)

    def _header_from_log(self) -> Conversation | None:
        """Recover a header that another process deleted. The file's name ends in the start of the id."""
        first = next((each for each in self._log.entries if self.path.stem.endswith(f"-{each.process[:8]}")), None)
        return Conversation(first.process, first.at) if first else None

    def _read_reply(self, record: Json) -> Iterator[AgentEvent]:
        text = record["content"].strip() if isinstance(record["content"], str) else ""
        self._answered_at = time_of(record)
        yield AgentEvent(has_history=True, last_message=text, usage=self._count(record))
        if not (calls := record.get("toolCalls")):
            self._end(State.DONE, text, record)
            return
        self._is_in_turn, self._held = True, None
        for call in calls:
            at, arguments = time_of(call), call.get("args") or {}
            is_over = call["status"] != "scheduled"
            if call["name"] == SUBAGENT_TOOL and is_over:
                yield AgentEvent(Closed(call["id"]), at=at)
            elif call["name"] == SUBAGENT_TOOL:
                title = f"{arguments.get('agent_name', 'Subagent')}: {arguments.get('prompt', '')}"
                yield AgentEvent(SubagentStarted(call["id"]), title, at=at)
            if not is_over:
                yield AgentEvent(Progressed(), ToolCall(call["name"], arguments).summary, at=at)
                if expected := _expected_request(call, self._project_folder()):
                    yield AgentEvent(*expected, at=at)
            elif call["status"] == "success":
                yield AgentEvent(Progressed(resolves=call["id"]), at=at)
                if call["name"] == SHELL_TOOL and (moved := IN_BACKGROUND.match(str(call.get("resultDisplay")))):
                    self._background.add(int(moved[1]))
                    title = str(arguments.get("description") or arguments.get("command"))
                    yield AgentEvent(BackgroundStarted(f"process-{moved[1]}"), title, at=at)
            elif call["name"] != SUBAGENT_TOOL:
                yield AgentEvent(Closed(call["id"]), at=at)

    def _project_folder(self) -> str | None:
        with suppress(OSError):
            return (self.path.parent.parent / ".project_root").read_text().strip()
        return None

    def _count(self, record: Json) -> Usage | None:
        if not (tokens := record.get("tokens")):
            return None
        usage = self._tokens.count(record["id"], tokens["input"], tokens["output"] + tokens.get("thoughts", 0))
        return usage.updated(Usage(context_window=GEMINI_WINDOW if record["model"].startswith("gemini-") else None))

    def _end(self, state: State, words: str, record: Json) -> None:
        self._is_in_turn = False
        self._held = AgentEvent(Finished(state), words, at=time_of(record))


def _error_message(error: str) -> str:
    if found := API_ERROR.match(error):
        with suppress(*PARSE_ERRORS):
            return f"API Error: {json.loads(found[1])['error']['message']}"
        return f"API Error: {found[1]}"
    return error


def _expected_request(native: Json, folder: str | None) -> tuple[Asked, str] | None:
    call, shown_name = ToolCall(native["name"], native.get("args") or {}), native.get("displayName") or native["name"]
    if call.tool in SKIPPED_TOOLS:
        return None
    if call.tool == QUESTION_TOOL:
        questions = questions_of(call.arguments)
        is_answerable = are_distinct([each.text for each in questions])
        asked = Asked(RequestKind.QUESTION, questions=questions, is_answerable=is_answerable)
        summary = questions[0].text if questions else ""
    else:
        asked, summary = call.permission(folder), replace(call, tool=shown_name).summary
    return replace(asked, key=native["id"], tool=shown_name, is_tentative=True), summary


def parse_record(record: Json) -> Iterator[ParsedItem]:
    id, at = record["id"], time_of(record)
    match record:
        case {"type": "user"} if (prompt := read_prompt(record)) and not prompt.text.startswith(NOTES):
            yield from text_entry(EntryKind.PROMPT, id, at, without_tag(prompt.text, "hook_context"))
        case {"type": "gemini", "model": str(), "content": content}:
            yield from text_entry(EntryKind.MESSAGE, id, at, text_of(content))
            yield from (_parse_call(call, at) for call in record.get("toolCalls") or ())
        case {"type": "gemini", "content": content}:
            yield HistoryRewrite(at)
            if text_of(content) == AFTER_SUMMARY:
                yield entry(EntryKind.COMPACTION, id, at)
        case {"type": "error", "content": str(text)}:
            yield entry(EntryKind.ERROR, id, at, _error_message(text))
        case {"type": "info", "content": str(text)} if text.startswith(STOPPED):
            yield entry(EntryKind.INTERRUPT, id, at)


def _parse_call(call: Json, at: datetime) -> ParsedItem:
    pending = tool_call(call["id"], at, call["name"], call.get("args"))
    if call["status"] not in FINAL_STATUSES:
        return pending
    responses = [
        part["functionResponse"]["response"] for part in call.get("result") or () if "functionResponse" in part
    ]
    result = WRAPPING.sub("", "\n".join(str(each.get("error") or each.get("output", "")) for each in responses))
    has_failed = call["status"] != "success" or (call["name"] == SHELL_TOOL and bool(EXIT_CODE.search(result)))
    is_denied = result.startswith(DENIED)
    return pending.with_result(tool_result(call["id"], result, has_failed=has_failed, is_denied=is_denied))


TRANSCRIPTS = TranscriptSpec(lambda id: f".gemini/tmp/*/chats/session-*-{id[:8]}.jsonl", Reader)
PAGER = JsonlPager(TRANSCRIPTS, parse_record)
