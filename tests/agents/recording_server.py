"""Runs `termyard`, and records every status input of each session in recorded/, in order of arrival."""

import json
import sys
import threading
from datetime import UTC, datetime
from pathlib import Path

from termyard.agents.transcripts.tail import TranscriptTail
from termyard.cli.main import main
from termyard.features.status.hooks import HookReceiver
from termyard.features.status.terminal_events import TerminalEvents
from termyard.features.status.transcripts import TranscriptWatch
from termyard.model.signals import DialogShown
from termyard.sessions.host_connection import HostConnection
from termyard.sessions.store import SessionStore

screens, pending_files, opened = {}, {}, threading.local()


def write_entry(session, **entry):
    Path("recorded").mkdir(exist_ok=True)
    with Path("recorded", session).open("a") as file:
        print(json.dumps({"at": datetime.now(UTC).isoformat(), **entry}), file=file)


def around(owner, name):
    def install(wrapper):
        original = getattr(owner, name)
        setattr(owner, name, lambda *args, **options: wrapper(original, *args, **options))

    return install


@around(HookReceiver, "receive")
def _(original, self, session, event, **options):
    write_entry(session, hook=event.model_dump(mode="json", exclude_none=True))
    return original(self, session, event, **options)


@around(TerminalEvents, "apply")
def _(original, self, record, event):
    launch = {"conversation": record.conversation.id} if event.kind == "start" else {}
    write_entry(
        record.id, event=event.model_dump(include={"at", "kind", "text", "exit_code"}, exclude_defaults=True), **launch
    )
    original(self, record, event)


@around(HostConnection, "read_screen")
async def _(original, self, terminal, **options):
    screens[terminal] = await original(self, terminal, **options)
    return screens[terminal]


@around(SessionStore, "report")
def _(original, self, record, fact, *more):
    if isinstance(fact, DialogShown):
        write_entry(record.id, screen=screens[record.id].text)
    original(self, record, fact, *more)


@around(TranscriptTail, "read_some")
def _(original, self, update):
    """Records the transcript, and any other files that its reader opens."""
    if getattr(opened, "paths", None) is not None:  # A subagent's, read as part of its parent's.
        return original(self, update)
    opened.paths = set()
    has_more, paths, opened.paths = original(self, update), opened.paths, None
    for path in filter(lambda path: path.is_relative_to(self._folder) and path.is_file(), paths):
        is_transcript = self._reader and path == self._reader.path
        content = path.read_bytes()[: self.offset if is_transcript else None]
        pending_files.setdefault(self, {})[str(path.relative_to(self._folder))] = content.decode()
    return has_more


@around(TranscriptWatch, "catch_up")
async def _(original, self, record):
    transcript = self._open_transcript(record)
    await original(self, record)
    write_entry(record.id, files=pending_files.pop(transcript.tail, {}) if transcript else {})


@around(TranscriptWatch, "_follow_process")
async def _(original, self, record):
    before = record.conversation.id
    await original(self, record)
    if record.conversation.id != before:
        write_entry(record.id, process=record.conversation.id)


def record_open(event, args):
    if event == "open" and getattr(opened, "paths", None) is not None and not isinstance(args[0], int):
        opened.paths.add(Path(args[0]))


if __name__ == "__main__":
    sys.addaudithook(record_open)
    main()
