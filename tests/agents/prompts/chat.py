"""Sends prompts to one session of a real CLI, and checks that each is either delivered once or refused."""

import re
import time

from tests.agents.controls import Until
from tests.agents.harness import TIMEOUT_SECONDS
from tests.agents.model_steps import Say
from tests.agents.scenarios.terminal import KEY_GAP_SECONDS, held, unique
from tests.support.wait import wait_until

# Marks a draft or a prompt that must never reach the model.
UNSENT = "unsent"


class Chat:
    def __init__(self, harness, id=None, **options):
        self.harness, self.server, self.agent, self.controls = (
            harness,
            harness.server,
            harness.cli.id,
            harness.cli.controls,
        )
        self.id = id or harness.open(**{"cols": 100, "rows": 30} | self.controls.launch | options)
        self.delivered = []
        self._first_request = len(harness.model.requests)

    @property
    def screen(self):
        return self.server.screen(self.id)

    @property
    def requests(self):
        return self.harness.model.requests[self._first_request :]

    def post(self, text, **options):
        return self.server.api.post(f"/api/sessions/{self.id}/prompt", json={"text": text} | options)

    def press(self, *keys):
        for key in keys:
            if isinstance(key, Until):
                self.harness.wait_for_text(self.id, key)
            else:
                time.sleep(KEY_GAP_SECONDS)
                self.server.type(self.id, key)

    def paste(self, text):
        self.press(f"\x1b[200~{text}\x1b[201~", Until(text.split()[-1]))

    def command(self, text):
        response = self.post(text)
        assert response.is_success, f"{response.text}\n{self.screen}"
        assert response.json()["delivery"] == "command"

    def begin_turn(self, step=None):
        """Starts a turn, and returns the held step that keeps it running."""
        step = held(step or Say(unique("Still at it")))
        self.harness.model.script(prompt := unique("Keep at it"), step)
        self.send(prompt)
        wait_until(lambda: self.harness.model.request_for(step), TIMEOUT_SECONDS)
        self.server.wait_for_state(self.id, "working")
        return step

    def send(self, text, arrives_as=None, **options):
        self.accept(self.post(text, **options), arrives_as or text)

    def accept(self, response, text):
        assert response.is_success, f"{response.text}\n{self.screen}"
        assert response.json()["delivery"] == "confirmed"
        self.delivered.append(text)

    def settle(self):
        """Checks that the model got each prompt exactly once, on lines of its own, and no unsent text."""

        def arrived():
            return next((each for each in reversed(self.requests) if count(each, self.delivered[-1])), None)

        request = wait_until(
            arrived, TIMEOUT_SECONDS, lambda: f"{[each.messages[-2:] for each in self.requests[-1:]]}\n{self.screen}"
        )
        self.server.wait_for_state(self.id, "done", TIMEOUT_SECONDS)
        assert [text[:60] for text in self.delivered if count(request, text) != 1] == []
        assert not any(each.has_prompt(UNSENT) for each in self.requests)
        assert self.harness.changed_settings() == []

    def outcome(self, text=None, then=lambda: None):
        """Sends a prompt, and returns the outcome in the manual's words.

        `then` ends the CLI's state, for a prompt that waits or can't be sent until then.
        """
        text, asked = text or unique("Run the tests"), len(self.requests)
        response = self.post(text)
        if response.is_success:
            self.accept(response, text)
            then()
            self.settle()
            return "Delivered"
        assert response.status_code == 409, response.text
        code = response.json()["error"]["code"]
        assert text not in self.screen, f"{response.text}\n{self.screen}"
        assert len(self.requests) == asked
        assert self.harness.changed_settings() == []
        if code not in ("draft", "view_open"):
            then()
            # The CLI is then as it was, with nothing of the first try in its box.
            again = wait_until(
                lambda: (each := self.post(text)).is_success and each, TIMEOUT_SECONDS, lambda: response.text
            )
            self.accept(again, text)
        else:
            self.send(text, clear=True)
            then()
        self.settle()
        return f"`{code}`"


def count(request, text):
    """Counts a prompt in a request. A CLI may trim it, wrap it in tags, or keep the prefix that guards its start."""
    alone = re.compile(rf"^[ \u2060\u2800]*{re.escape(text.strip())} *$", re.MULTILINE)
    return sum(len(alone.findall(content)) for role, content in request.messages if role == "user")
