"""Drives one session of a real CLI as its user would. A method that causes a change of status returns its time."""

import secrets
import threading
import time
from dataclasses import replace

from tests.agents.controls import ENTER, Until
from tests.agents.harness import TIMEOUT_SECONDS
from tests.agents.model_steps import Say
from tests.agents.scenarios.status_checker import StatusChecker
from tests.support.wait import wait_until

# Longer than the time for which Claude Code's dialogs silently ignore keys.
PAUSE_SECONDS = 1.5
# Long enough for an Esc not to be read as the start of a sequence, and short enough for two to count as a pair.
KEY_GAP_SECONDS = 0.2


def unique(words):
    return f"{words} {secrets.token_hex(3)}"


def held(step):
    """Returns a copy of the step that does not end until it is released."""
    return replace(step, finish=threading.Event())


def reply():
    return held(Say(unique("The lamp is lit")))


class Terminal:
    """One session, with a checker for its statuses."""

    def __init__(self, harness, feed, id, ready):
        self.harness, self.id, self.ready = harness, id, ready
        self.status = StatusChecker(wait_until(lambda: feed.updates[id]))

    @property
    def screen(self):
        return self.harness.server.screen(self.id)

    def post(self, action, **body):
        return self.harness.server.api.post(f"/api/sessions/{self.id}/{action}", json=body or None)

    def shows(self, text):
        self.harness.wait_for_text(self.id, text)
        return time.monotonic()

    def stops_showing(self, text):
        wait_until(lambda: text not in self.screen, explain=lambda: f"Still {text!r} in:\n{self.screen}")
        return time.monotonic()

    def requested(self, step):
        """Waits for the CLI to ask the model for this step, and returns that request."""
        return wait_until(
            lambda: self.harness.model.request_for(step), TIMEOUT_SECONDS, lambda: f"Not asked for {step}"
        )

    def pause(self):
        """Gives a wrong status time to appear. It sleeps, since there is no condition to wait for."""
        time.sleep(PAUSE_SECONDS)
        self.status.check_unchanged()

    def press(self, keys):
        self.status.check_unchanged()
        for index, key in enumerate(keys):
            if isinstance(key, Until):
                self.shows(key)
                continue
            time.sleep(KEY_GAP_SECONDS if index else 0)
            pressed = time.monotonic()
            self.harness.server.type(self.id, key)
        return pressed

    def command(self, text):
        """Types one of the CLI's own commands, which starts no turn."""
        self.press((text,))
        if self.harness.cli.controls.goes_idle_on_typing:
            self.status.allow("idle")
        self.shows(text)
        time.sleep(PAUSE_SECONDS)  # The CLI's command menu takes the first match, and may not have caught up.
        self.press((ENTER,))

    def answerable_request(self):
        """Waits until the request can be answered, since the first signal of a dialog may lack its details."""
        is_there = self.status.check("it can be answered", lambda session: session["status"]["request"]["answerable"])
        assert is_there, self.status.timeline()
        return self.status.session["status"]["request"]

    def allow(self):
        self.post("answer", request=self.answerable_request()["id"], decision="allow").raise_for_status()

    def release(self, step):
        self.requested(step)
        self.status.check_unchanged()
        released = time.monotonic()
        step.finish.set()
        return released

    def starts(self):
        self.status.allow("unknown")
        self.status.expect("idle", self.shows(self.ready))

    def begin_turn(self, *steps):
        """Sends a prompt for these steps, and returns it. The first step must be held."""
        prompt = unique("Tend the lamp")
        self.harness.model.script(prompt, *steps)
        self.status.check_unchanged()
        if self.harness.cli.controls.goes_idle_on_typing:
            self.status.allow("idle")
        sent_at, response = time.monotonic(), self.post("prompt", text=prompt)
        assert response.is_success, response.text
        self.status.expect("working", sent_at)
        self.requested(steps[0])
        return prompt

    def end_turn(self, last):
        self.status.expect("done", self.release(last))
        self.shows(last.text)

    def turn(self):
        """Runs a plain turn. Returns its prompt, and the request that carried it."""
        prompt = self.begin_turn(last := reply())
        self.end_turn(last)
        self.pause()
        return prompt, self.requested(last)
