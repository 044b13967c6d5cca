"""Runs one cell of the status matrix: opens a scenario's sessions and collects their faults."""

from tests.agents.scenarios.feed import Feed
from tests.agents.scenarios.terminal import Terminal
from tests.agents.user_files import project


class ScenarioRun:
    def __init__(self, harness):
        self.harness, self.controls, self.folder = harness, harness.cli.controls, project(harness.server)
        self.feed = Feed(harness.server)
        self.terminals = []

    def open(self, *, on_chosen_model=False, **options):
        """Opens a session, and returns once the CLI is at its prompt."""
        options, ready = self.controls.launch | options, self.harness.cli.ready
        if on_chosen_model:
            options["model"], ready = self.harness.cli.choices["model"], self.controls.ready_on_chosen_model or ready
        return self.follow(self.harness.open(cols=100, rows=30, **options), ready)

    def follow(self, id, ready):
        self.terminals.append(terminal := Terminal(self.harness, self.feed, id, ready))
        terminal.starts()
        return terminal

    def final_faults(self):
        """Waits for late changes, and returns everything that was wrong with the statuses."""
        self.terminals[-1].pause()
        for terminal in self.terminals:
            terminal.status.check_order()
        return self.faults

    @property
    def faults(self):
        return [fault for terminal in self.terminals for fault in terminal.status.faults]

    @property
    def delays(self):
        return [delay for terminal in self.terminals for delay in terminal.status.delays]

    def report(self):
        """Returns the screens, timelines, delays and faults, for a failure message or `-rP`."""
        parts = [f"{terminal.screen.rstrip()}\n\n{terminal.status.timeline()}" for terminal in self.terminals]
        delays = ", ".join(f"{change} {seconds:.2f} s" for change, seconds in self.delays)
        return "\n".join([*parts, f"Delays: {delays}", *self.faults])
