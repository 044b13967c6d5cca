"""Compare a viewer who joins in mid-stream with one who watched all along. Both are @xterm/headless."""

import json
import subprocess
from base64 import b64encode
from dataclasses import dataclass, field
from pathlib import Path

from termyard.host.emulator import Emulator

# A stream is a list of steps: bytes of output, or a new (cols, rows). The oracle also takes these two.
LOOK = None
RESET = False
ESSENTIALS = {"text", "cursor", "modes"}
# Not state, but what a viewer did on the way.
ACTIONS = {"sent", "clipboard"}


class ViewerCrashed(Exception):
    pass


class Oracle:
    def __init__(self, set_up="page"):
        command = ["node", Path(__file__).with_name("oracle.mjs"), set_up]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def play(self, size, steps):
        encoded = [b64encode(step).decode() if isinstance(step, bytes) else step for step in steps]
        print(json.dumps([size, *encoded]), file=self.process.stdin, flush=True)
        answer = json.loads(self.process.stdout.readline())
        if isinstance(answer, str):
            raise ViewerCrashed(answer)
        return answer

    def describe(self, size, *steps):
        return self.play(size, [*steps, LOOK])[0]

    def close(self):
        self.process.communicate()


@dataclass
class Received:
    replies: list = field(default_factory=list)
    reports: list = field(default_factory=list)
    titles: list = field(default_factory=list)


def new_emulator(cols=80, rows=24, received=None, **colors):
    received = received or Received()
    return Emulator(
        cols,
        rows,
        **{"foreground": (0xDD, 0xEE, 0xFF), "background": (0x10, 0x20, 0x30), **colors},
        on_reply=received.replies.append,
        on_report=received.reports.append,
        on_title=received.titles.append,
    )


def snapshot_after(size, steps):
    """The size that a stream ends at, and its snapshot."""
    emulator = new_emulator(*size)
    for step in steps:
        if isinstance(step, bytes):
            emulator.feed(step)
        else:
            emulator.resize(*step)
            size = step
    snapshot = emulator.snapshot()
    emulator.close()
    return size, snapshot


def with_redraws(size, steps):
    """A stream as a viewer gets it from a host that follows each resize with a reset and a snapshot."""
    for index, step in enumerate(steps):
        yield step
        if not isinstance(step, bytes):
            yield RESET
            yield snapshot_after(size, steps[: index + 1])[1]


def differences(oracle, size, before, after=(), *, redraw=False):
    """What differs for a viewer who joins between two parts of a stream, then or at its end: aspect → both values."""
    size_at_cut, snapshot = snapshot_after(size, before)
    watched = oracle.play(size, [*(with_redraws(size, before) if redraw else before), LOOK, *after, LOOK])
    joined = oracle.play(size_at_cut, [snapshot, LOOK, *after, LOOK])
    found = {action: (None, joined[0][action]) for action in ACTIONS if joined[0][action]}
    for watcher, joiner in zip(watched, joined, strict=True):
        for aspect in watcher.keys() - ACTIONS:
            if watcher[aspect] != joiner[aspect]:
                found.setdefault(aspect, (watcher[aspect], joiner[aspect]))
    return found
