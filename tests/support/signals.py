"""Claude Code's hook payloads and OSC 7501 reports, as signals for the reducer."""

from datetime import UTC, datetime, timedelta
from functools import reduce as fold

from termyard.agents.backends.claude.hooks import HOOKS
from termyard.model.signals import Signal
from termyard.model.status import Source
from termyard.status.osc7501 import read_report
from termyard.status.reducer import reduce
from termyard.status.tracked import TrackedStatus

START = datetime(2020, 1, 1, tzinfo=UTC)


def hook(name, turn="one", **fields):
    return {"hook_event_name": name, "prompt_id": turn, **fields}


def bash(command):
    return {"tool_name": "Bash", "tool_input": {"command": command}}


def signals_of(events, start=START):
    """Yields a signal for each event, a second apart.

    An event is a hook payload, the body of an OSC 7501 report, or a tuple of a fact, its source and an optional detail.
    """
    for second, event in enumerate(events, 1):
        at = start + timedelta(seconds=second)
        if isinstance(event, str):
            yield read_report(event, at).signal
        elif isinstance(event, tuple):
            yield Signal(event[0], event[1], at, *event[2:])
        elif (parsed := HOOKS.translate(event, None)).fact:
            yield Signal(parsed.fact, Source.HOOK, at, parsed.detail, parsed.turn)


def deliver(signals, tracked=None):
    """Reduces the signals to a status."""
    return fold(reduce, signals, tracked or TrackedStatus.initial(START))


def play(*events, tracked=None):
    """Reduces the events to a status. With `tracked`, they continue from that status an hour later."""
    return deliver(signals_of(events, START + timedelta(hours=bool(tracked))), tracked)
