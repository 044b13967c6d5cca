"""Claude Code's transcript."""

from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from termyard.agents.signs import Meaning, TranscriptReader, Transcripts
from termyard.agents.tally import Tally
from termyard.model.base import Json
from termyard.model.signals import Declared
from termyard.model.status import State

INPUTS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
INTERRUPT = "[Request interrupted by user"
BLOCKED = "UserPromptSubmit operation blocked by hook"
# Stands for the model in a message that the CLI wrote itself, such as an error.
NO_MODEL = "<synthetic>"


class Reader(TranscriptReader):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._tally = Tally()
        self._is_named = False

    def read(self, record: Json) -> Iterator[Meaning]:
        match record:
            case {"isSidechain": True}:
                return
            # Opening its agents view moves the conversation to a process of its daemon, under a new id.
            case {"type": "continued-in", "continuedInSessionId": str(id)}:
                yield Meaning(conversation_id=id, has_history=True)
            case {"type": "custom-title", "customTitle": str(title)}:
                self._is_named = True
                yield Meaning(title=title)
            case {"type": "ai-title", "aiTitle": str(title)} if not self._is_named:
                yield Meaning(title=title)
            case {"type": "assistant", "message": message} if message["model"] != NO_MODEL:
                counts = message["usage"]
                input_tokens = sum(counts.get(name) or 0 for name in INPUTS)
                usage = self._tally.count(message["id"], input_tokens, counts["output_tokens"])
                yield Meaning(has_history=True, last_message=_text_of(message), usage=usage)
            # A version without OSC 7501 gives no other sign of Esc.
            case {"type": "user", "message": message} if (_text_of(message) or "").startswith(INTERRUPT):
                at = datetime.fromisoformat(record["timestamp"])
                yield Meaning(Declared(State.IDLE), turn=record.get("promptId"), at=at)
            case {"type": "user", "message": {"content": str(text)}} | {"operation": "enqueue", "content": str(text)}:
                yield Meaning(prompt=text, at=datetime.fromisoformat(record["timestamp"]))
            case {"type": "user", "message": message} if prompt := _text_of(message):
                yield Meaning(prompt=prompt, at=datetime.fromisoformat(record["timestamp"]))
            case {"type": "system", "content": str(text)} if text.startswith(BLOCKED):
                reason = record.get("promptSubmitEnding", {}).get("ending", {}).get("reason") or ""
                yield Meaning(blocked=reason, at=datetime.fromisoformat(record["timestamp"]))


def _text_of(message: Json) -> str | None:
    blocks = message["content"] if isinstance(message["content"], list) else []
    return "\n".join(block["text"] for block in blocks if block["type"] == "text") or None


TRANSCRIPTS = Transcripts(lambda id: f"projects/*/{id}.jsonl", Reader)
