"""Follow-ups are sent at the right time, going by each real CLI's own status signals."""

import pytest

from tests.agents.clis import CLIS
from tests.agents.harness import TIMEOUT_SECONDS
from tests.agents.model_steps import Say
from tests.agents.scenarios.terminal import reply, unique
from tests.support.wait import wait_until


@pytest.mark.timeout(240)
@pytest.mark.parametrize("agent", CLIS)
def test_each_follow_up_gets_its_own_turn_and_an_interrupt_holds_the_next(run, harness):
    terminal = run.follow(harness.open(**run.controls.launch), harness.cli.ready)
    steps = {unique("Then this"): Say(unique("That is done")) for _ in range(2)}

    def queues():
        return harness.server.api.get("/api/follow-ups").json()["queues"]

    terminal.begin_turn(first := reply())
    for prompt, step in steps.items():
        harness.model.script(prompt, step)
        terminal.post("follow-ups", text=prompt).raise_for_status()
    terminal.release(first)
    for step in steps.values():
        harness.wait_for_text(terminal.id, step.text)
    # The status can trail the screen, and still be that of the turn before, which counts as seen.
    wait_until(
        lambda: harness.server.session(terminal.id)["status"].items() >= {"state": "done", "unread": True}.items()
    )
    wait_until(lambda: queues() == [])

    terminal.begin_turn(reply())
    terminal.post("follow-ups", text="Never sent").raise_for_status()
    terminal.pause()
    terminal.press(run.controls.interrupt)
    assert wait_until(lambda: queues()[0]["held"], TIMEOUT_SECONDS, queues) == "interrupted"
