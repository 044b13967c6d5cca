"""One session of a real CLI, as its user works it. What causes a change of status returns the time at which it did."""

import secrets
import threading
import time
from dataclasses import replace

from tests.agents.controls import ENTER, Until
from tests.agents.rig import PATIENCE_SECONDS
from tests.agents.scenarios.badge import Badge
from tests.agents.steps import Say
from tests.support.wait import wait_until

# Longer than Claude Code's dialogs ignore keys, of which they show no sign.
LINGER_SECONDS = 1.5
# Long enough for an Esc not to be read as the start of a sequence, and short enough for two to count as a pair.
KEY_GAP_SECONDS = 0.2


def unique(words):
    return f"{words} {secrets.token_hex(3)}"


def held(step):
    return replace(step, finish=threading.Event())


def reply():
    return held(Say(unique("The lamp is lit")))


class Terminal:
    def __init__(self, rig, feed, id, ready):
        self.rig, self.id, self.ready = rig, id, ready
        self.badge = Badge(wait_until(lambda: feed.updates[id]))

    @property
    def screen(self):
        return self.rig.server.screen(self.id)

    def post(self, action, **body):
        return self.rig.server.api.post(f"/api/sessions/{self.id}/{action}", json=body or None)

    def shows(self, text):
        self.rig.wait_for_text(self.id, text)
        return time.monotonic()

    def stops_showing(self, text):
        wait_until(lambda: text not in self.screen, explain=lambda: f"Still {text!r} in:\n{self.screen}")
        return time.monotonic()

    def requested(self, step):
        """Waits for the CLI to ask the model for this step, and returns that request."""
        return wait_until(lambda: self.rig.model.request_for(step), PATIENCE_SECONDS, lambda: f"Not asked for {step}")

    def linger(self):
        """Leaves a wrong status time to show. That nothing happens is not a condition to wait on."""
        time.sleep(LINGER_SECONDS)
        self.badge.check_unchanged()

    def press(self, keys):
        self.badge.check_unchanged()
        for index, key in enumerate(keys):
            if isinstance(key, Until):
                self.shows(key)
                continue
            time.sleep(KEY_GAP_SECONDS if index else 0)
            pressed = time.monotonic()
            self.rig.server.type(self.id, key)
        return pressed

    def command(self, text):
        """One of the CLI's own, which starts no turn."""
        self.press((text,))
        if self.rig.cli.controls.rests_on_typing:
            self.badge.allow("idle")
        self.shows(text)
        time.sleep(LINGER_SECONDS)  # Its menu of commands takes the first match, and may not have caught up.
        self.press((ENTER,))

    def answerable_request(self):
        """The first sign of a dialog may not say what it is about."""
        is_there = self.badge.check("it can be answered", lambda session: session["status"]["request"]["answerable"])
        assert is_there, self.badge.timeline()
        return self.badge.session["status"]["request"]

    def allow(self):
        self.post("answer", request=self.answerable_request()["id"], decision="allow").raise_for_status()

    def release(self, step):
        self.requested(step)
        self.badge.check_unchanged()
        released = time.monotonic()
        step.finish.set()
        return released

    def starts(self):
        self.badge.allow("unknown")
        self.badge.expect("idle", self.shows(self.ready))

    def begin_turn(self, *steps):
        """The first step must be held. Returns the prompt."""
        prompt = unique("Tend the lamp")
        self.rig.model.script(prompt, *steps)
        self.badge.check_unchanged()
        if self.rig.cli.controls.rests_on_typing:
            self.badge.allow("idle")
        sent_at, response = time.monotonic(), self.post("prompt", text=prompt)
        assert response.is_success, response.text
        self.badge.expect("working", sent_at)
        self.requested(steps[0])
        return prompt

    def end_turn(self, last):
        self.badge.expect("done", self.release(last))
        self.shows(last.text)

    def turn(self):
        """A whole plain one. Returns its prompt, and the request that carried it."""
        prompt = self.begin_turn(last := reply())
        self.end_turn(last)
        self.linger()
        return prompt, self.requested(last)
