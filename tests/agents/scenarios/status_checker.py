"""Compares the statuses that a browser receives for one session with the expected ones.

A wrong status is recorded and the scenario continues, so that one run shows every fault.
"""

import re
import time
from contextlib import suppress
from itertools import groupby

from tests.support.wait import wait_until

TIMEOUT_SECONDS = 10
TIMEOUT_AFTER_FAULT_SECONDS = 1


class StatusChecker:
    def __init__(self, updates):
        self.updates = updates
        self.faults = []
        self.delays = []  # Of (what changed, seconds).
        self._expected = []  # States, with a `?` after one that may be left out.
        self._position = 0

    @property
    def session(self):
        return self.updates[-1].session

    @property
    def pattern(self):
        """A regular expression for the expected states, each followed by a space."""
        return "".join(f"({each[:-1]} )?" if each.endswith("?") else f"{each} " for each in self._expected)

    def expect(self, state, since):
        """Waits for the next state, whose cause happened at the time `since`."""
        self._expected.append(state)

        def found():
            return [index for index, each in enumerate(self.updates) if index >= self._position and each.state == state]

        if indexes := self._wait(found, f"It did not become {state}"):
            self._position = indexes[0]
            self._time(state, self.updates[self._position], since)

    def allow(self, *states):
        """Allows these states next, in this order. Each may be skipped."""
        self._expected += [f"{state}?" for state in states]

    def check(self, claim, holds, since=None):
        """Waits until `holds(session)` is true. A missing field counts as false."""

        def found():
            with suppress(KeyError, TypeError, IndexError):
                return holds((update := self.updates[-1]).session) and update

        if (update := self._wait(found, f"Not true: {claim}")) and since:
            self._time(claim, update, since)
        return bool(update)

    def check_unchanged(self):
        """Checks that the state has not changed early.

        Call it before a cause, since order alone would not show that.
        """
        if not self._expected[-1].endswith("?") and self.updates[-1].state != self._expected[-1]:
            self.faults.append(f"It was {self.updates[-1].state} while it should still be {self._expected[-1]}")

    def check_order(self):
        seen = [state for state, _ in groupby(update.state for update in self.updates)]
        if not re.fullmatch(self.pattern, "".join(f"{state} " for state in seen)):
            self.faults.append(f"Expected the states: {' '.join(self._expected)}\n     but they were: {' '.join(seen)}")

    def timeline(self):
        lines = []
        for _, (update, *_) in groupby(self.updates, lambda update: update.session["status"]):
            status, seconds = update.session["status"], update.at - self.updates[0].at
            lines.append(f"{seconds:6.2f} s  {update.state:8} {status['source']:10} {status['reason']}")
        return "\n".join(lines)

    def _wait(self, found, fault):
        with suppress(AssertionError):
            return wait_until(found, TIMEOUT_AFTER_FAULT_SECONDS if self.faults else TIMEOUT_SECONDS)
        self.faults.append(f"{fault}, {time.monotonic() - self.updates[0].at:.0f} s in")
        return None

    def _time(self, change, update, since):
        # A CLI can report a thing before it draws it.
        self.delays.append((change, max(0, update.at - since)))
