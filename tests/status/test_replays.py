"""Replays recordings of the real CLIs through the server's status sources and reducer."""

import asyncio
import json
import re
from datetime import datetime
from itertools import groupby
from pathlib import Path

import pytest

from termyard.features.status import screens, transcripts
from termyard.features.status.agent_events import SourceStates
from termyard.features.status.terminal_events import TerminalEvents
from termyard.host.protocol import Event
from termyard.model import clock
from termyard.sessions.record import Conversation, Run
from tests.agents.clis import CLIS
from tests.agents.install import pinned_version
from tests.agents.scenarios import SCENARIOS
from tests.support.loop import run_async
from tests.support.status_harness import StatusHarness

RECORDINGS = Path(__file__).with_name("recordings")
CELLS = [
    (cli.id, scenario) for cli in CLIS.values() for scenario in SCENARIOS if scenario not in cli.controls.impossible
]


class Clock:
    """Stands in for the `time` module."""

    seconds = 0
    time = monotonic = classmethod(lambda cls: cls.seconds)


async def replay(harness, entries):
    record, watch = harness.record, harness.container.get(transcripts.TranscriptWatch)
    # It looks when the recording says that it did.
    watch._is_running, watch.wake = True, lambda record: None
    for entry in entries:
        Clock.seconds = datetime.fromisoformat(entry["at"]).timestamp()
        if "conversation" in entry:
            is_resumed = entry["conversation"] and entry["conversation"] == record.conversation.id
            record.conversation = record.conversation if is_resumed else Conversation(id=entry["conversation"])
            record.run = Run()
            harness.container.get(SourceStates)._rows.clear()
        if "event" in entry:
            harness.container.get(TerminalEvents).apply(record, Event(terminal="", sequence=0, pid=1, **entry["event"]))
        elif "hook" in entry:
            harness.hook(**entry["hook"])
        elif "process" in entry:
            record.conversation = Conversation(id=entry["process"])
        elif "screen" in entry:
            harness.screen = entry["screen"]
            await harness.container.get(screens.ScreenWatch).poll(record)
        else:
            for name, (mode, text) in entry["files"].items():
                (path := Path(record.cli_folder, name)).parent.mkdir(parents=True, exist_ok=True)
                await asyncio.to_thread(write, path, mode, text)
            await watch.poll(record)


def write(path, mode, text):
    with path.open(mode) as file:
        file.write(text)


@pytest.mark.parametrize(("agent", "scenario"), CELLS)
def test_replay(agent, scenario, tmp_path, monkeypatch):
    path = RECORDINGS / f"{agent}-{pinned_version(CLIS[agent].package)}" / f"{scenario}.jsonl"
    expected, *entries = map(json.loads, path.read_text().splitlines())
    monkeypatch.setattr(clock, "time", Clock)
    monkeypatch.setattr(clock.CLOCK, "correction", clock.Correction(offset=0))
    harness = StatusHarness(agent, cli_folder=str(tmp_path))

    run_async(replay(harness, entries))

    states = "".join(f"{state} " for state, _ in groupby(harness.states))
    assert re.fullmatch(expected["states"], states), f"It was: {states}"
    assert harness.record.conversation.id == expected["conversation_id"]
