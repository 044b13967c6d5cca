"""Gemini CLI's transcript, which alone tells how a turn has ended. A message is written again as it changes."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from termyard.agents.backends.gemini.history import DELAY, Chat, Log, Typed, read_prompt
from termyard.agents.backends.gemini.requests import foresee
from termyard.agents.backends.gemini.successor import Successor
from termyard.agents.calls import Call
from termyard.agents.signs import Meaning, TranscriptReader, Transcripts, blocked_turn
from termyard.agents.tail import UNEXPECTED
from termyard.agents.tally import Tally
from termyard.model.base import Json
from termyard.model.signals import Closed, Delegated, Finished, Progressed, Prompted
from termyard.model.status import State
from termyard.model.usage import Usage

API_ERROR = re.compile(r"\[API Error: (.*)\]", re.DOTALL)
STOPPED = ("Request cancelled.", "User cancelled the request.", "Agent execution stopped")
BLOCKED = "Agent execution blocked:"
SUBAGENT_TOOL = "invoke_agent"
# What the CLI itself reckons with for every model of that family.
GEMINI_WINDOW = 1_048_576


class Reader(TranscriptReader):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._tally = Tally()
        self._log = Log(path.parent.parent / "logs.json")
        self._successor = Successor(path.parent, self._log)
        self._chat: Chat | None = None
        self._last_prompt: Typed | None = None
        self._answered_at = datetime.min.replace(tzinfo=UTC)
        self._is_in_turn = False
        # A prompt or an ending, which the very next records may show to be none. So it waits for the last of them.
        self._held: Meaning | None = None

    def read(self, record: Json) -> Iterator[Meaning]:
        match record:
            case {"sessionId": str(id), "startTime": str(start)}:
                self._chat = Chat(id, datetime.fromisoformat(start))
            case {"$set": {"summary": str(summary)}}:
                yield Meaning(title=summary)
            case {"type": "user"} if prompt := read_prompt(record):
                # A Gemini that starts deletes its neighbours' empty transcripts, which then go on without a header.
                self._chat = self._chat or Chat("", prompt.at)
                self._chat.prompt = prompt
                self._is_in_turn, self._held = True, Meaning(Prompted(), at=prompt.at)
                yield Meaning(has_history=True)
                self._last_prompt = prompt
            case {"type": "gemini", "model": str()}:
                yield from self._read_reply(record)
            # Without a model it is old history that is written anew, as when it has been compressed.
            case {"type": "gemini"} if self._held and isinstance(self._held.fact, Prompted):
                self._held = None
            # Between turns, other errors are those of its own commands.
            case {"type": "error", "content": str(text)} if self._is_in_turn or API_ERROR.match(text):
                self._end(State.ERROR, words_of(text), record)
            case {"type": "warning", "content": str(text)} if text.startswith(BLOCKED):
                # A hook that rejects a reply leaves the same warning, with nothing typed in between.
                if typed := self._take_typed(at := datetime.fromisoformat(record["timestamp"])):
                    self._held = blocked_turn(typed, text.removeprefix(BLOCKED).strip(), at)
            case {"type": "info", "content": str(text)} if text.startswith(STOPPED):
                self._end(State.IDLE, "", record)

    def look_around(self) -> Iterator[Meaning]:
        self._log.renew()
        self._chat = self._chat or self._chat_from_log()
        held, self._held, chat = self._held, None, self._chat
        # Gemini also writes notes in the user's name, which start no turn.
        is_typed = chat and chat.prompt and self._log.typists(chat.prompt)
        if held and (is_typed or not isinstance(held.fact, Prompted)):
            yield held
        if prompt := self._last_prompt:
            yield Meaning(prompt=prompt.text, at=prompt.at)
        self._last_prompt = None
        if chat and (switch := self._successor.find(chat)):
            yield switch

    def _take_typed(self, until: datetime) -> str:
        """All since the last reply or block. It may include what a neighbour was given."""
        self._log.renew()
        since, self._answered_at = max(self._answered_at, until - DELAY), until
        return "\n".join(each.text for each in self._log.entries if since < each.at <= until)

    def _chat_from_log(self) -> Chat | None:
        """For a transcript that a neighbour deleted after its first prompt. Its name ends in the start of its id."""
        first = next((each for each in self._log.entries if self.path.stem.endswith(f"-{each.process[:8]}")), None)
        return Chat(first.process, first.at) if first else None

    def _read_reply(self, record: Json) -> Iterator[Meaning]:
        text = record["content"].strip() if isinstance(record["content"], str) else ""
        self._answered_at = datetime.fromisoformat(record["timestamp"])
        yield Meaning(has_history=True, last_message=text, usage=self._count(record))
        if not (calls := record.get("toolCalls")):
            self._end(State.DONE, text, record)
            return
        self._is_in_turn, self._held = True, None
        for call in calls:
            at, arguments = datetime.fromisoformat(call["timestamp"]), call.get("args") or {}
            is_over = call["status"] != "scheduled"
            if call["name"] == SUBAGENT_TOOL:
                title = f"{arguments.get('agent_name', 'Subagent')}: {arguments.get('prompt', '')}"
                yield Meaning(Closed(call["id"]), at=at) if is_over else Meaning(Delegated(call["id"]), title, at=at)
            if not is_over:
                yield Meaning(Progressed(), Call(call["name"], arguments).summary, at=at)
                if foreseen := foresee(call, self._project_folder()):
                    yield Meaning(*foreseen, at=at)
            elif call["status"] == "success":
                yield Meaning(Progressed(settles=call["id"]), at=at)
            elif call["name"] != SUBAGENT_TOOL:
                yield Meaning(Closed(call["id"]), at=at)

    def _project_folder(self) -> str | None:
        with suppress(OSError):
            return (self.path.parent.parent / ".project_root").read_text().strip()
        return None

    def _count(self, record: Json) -> Usage | None:
        if not (tokens := record.get("tokens")):
            return None
        usage = self._tally.count(record["id"], tokens["input"], tokens["output"] + tokens.get("thoughts", 0))
        return usage.updated(Usage(context_window=GEMINI_WINDOW if record["model"].startswith("gemini-") else None))

    def _end(self, state: State, words: str, record: Json) -> None:
        self._is_in_turn = False
        self._held = Meaning(Finished(state), words, at=datetime.fromisoformat(record["timestamp"]))


def words_of(error: str) -> str:
    if found := API_ERROR.match(error):
        with suppress(*UNEXPECTED):
            return f"API Error: {json.loads(found[1])['error']['message']}"
        return f"API Error: {found[1]}"
    return error


TRANSCRIPTS = Transcripts(lambda id: f".gemini/tmp/*/chats/session-*-{id[:8]}.jsonl", Reader)
