"""Follow-ups, timed by each real CLI's own signs."""

import pytest

from tests.agents.clis import CLIS
from tests.agents.rig import PATIENCE_SECONDS
from tests.agents.scenarios.terminal import reply, unique
from tests.agents.steps import Say
from tests.support.wait import wait_until


@pytest.mark.timeout(240)
@pytest.mark.parametrize("agent", CLIS)
def test_each_gets_a_turn_of_its_own_and_an_interrupt_holds_the_next(run, rig):
    terminal = run.follow(rig.open(**run.controls.launch), rig.cli.ready)
    steps = {unique("Then this"): Say(unique("That is done")) for _ in range(2)}

    def queues():
        return rig.server.api.get("/api/follow-ups").json()["queues"]

    terminal.begin_turn(first := reply())
    for prompt, step in steps.items():
        rig.model.script(prompt, step)
        terminal.post("follow-ups", text=prompt).raise_for_status()
    terminal.release(first)
    for step in steps.values():
        rig.wait_for_text(terminal.id, step.text)
    # The status can trail the screen, and still be that of the turn before, which counts as seen.
    wait_until(lambda: rig.server.session(terminal.id)["status"].items() >= {"state": "done", "unread": True}.items())
    wait_until(lambda: queues() == [])

    terminal.begin_turn(reply())
    terminal.post("follow-ups", text="Never sent").raise_for_status()
    terminal.linger()
    terminal.press(run.controls.interrupt)
    assert wait_until(lambda: queues()[0]["held"], PATIENCE_SECONDS, queues) == "interrupted"
