"""One session of a real CLI that is sent prompts, and the two things that may become of each."""

import re
import time

from tests.agents.controls import Until
from tests.agents.rig import PATIENCE_SECONDS
from tests.agents.scenarios.terminal import KEY_GAP_SECONDS, held, unique
from tests.agents.steps import Say
from tests.support.wait import wait_until

# Of a draft or a prompt that must never reach the model.
UNSENT = "unsent"


class Chat:
    def __init__(self, rig, id=None, **options):
        self.rig, self.server, self.agent, self.controls = rig, rig.server, rig.cli.id, rig.cli.controls
        self.id = id or rig.open(**{"cols": 100, "rows": 30} | self.controls.launch | options)
        self.delivered = []
        self._first_request = len(rig.model.requests)

    @property
    def screen(self):
        return self.server.screen(self.id)

    @property
    def requests(self):
        return self.rig.model.requests[self._first_request :]

    def post(self, text, **options):
        return self.server.api.post(f"/api/sessions/{self.id}/prompt", json={"text": text} | options)

    def press(self, *keys):
        for key in keys:
            if isinstance(key, Until):
                self.rig.wait_for_text(self.id, key)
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
        """Returns the step that holds it."""
        step = held(step or Say(unique("Still at it")))
        self.rig.model.script(prompt := unique("Keep at it"), step)
        self.send(prompt)
        wait_until(lambda: self.rig.model.request_for(step), PATIENCE_SECONDS)
        self.server.wait_for_state(self.id, "working")
        return step

    def send(self, text, arrives_as=None, **options):
        self.accept(self.post(text, **options), arrives_as or text)

    def accept(self, response, text):
        assert response.is_success, f"{response.text}\n{self.screen}"
        assert response.json()["delivery"] == "confirmed"
        self.delivered.append(text)

    def settle(self):
        """The model has had each prompt exactly once, on lines of its own, and nothing that was left unsent."""

        def arrived():
            return next((each for each in reversed(self.requests) if count(each, self.delivered[-1])), None)

        request = wait_until(
            arrived, PATIENCE_SECONDS, lambda: f"{[each.messages[-2:] for each in self.requests[-1:]]}\n{self.screen}"
        )
        self.server.wait_for_state(self.id, "done", PATIENCE_SECONDS)
        assert [text[:60] for text in self.delivered if count(request, text) != 1] == []
        assert not any(each.has_prompt(UNSENT) for each in self.requests)
        assert self.rig.changed_settings() == []

    def outcome(self, text=None, then=lambda: None):
        """As the manual words it. `then` ends the state, for a prompt that waits or is refused for good."""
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
        assert self.rig.changed_settings() == []
        if code not in ("draft", "view_open"):
            then()
            # The CLI is then as it was, with nothing of the first try in its box.
            again = wait_until(
                lambda: (each := self.post(text)).is_success and each, PATIENCE_SECONDS, lambda: response.text
            )
            self.accept(again, text)
        else:
            self.send(text, clear=True)
            then()
        self.settle()
        return f"`{code}`"


def count(request, text):
    """A CLI trims a prompt, wraps a long one in tags of its own, and keeps what guards its first character."""
    alone = re.compile(rf"^[ \u2060\u2800]*{re.escape(text.strip())} *$", re.MULTILINE)
    return sum(len(alone.findall(content)) for role, content in request.messages if role == "user")
