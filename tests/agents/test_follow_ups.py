"""Follow-ups are sent at the right time, going by each real CLI's own status signals."""

from concurrent.futures import ThreadPoolExecutor

import psutil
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


@pytest.mark.parametrize("agent", ["opencode"])
def test_a_follow_up_waits_for_the_turn_of_a_prompt_that_is_still_being_delivered(run, harness):
    terminal = run.follow(harness.open(**run.controls.launch), harness.cli.ready)
    terminal.turn()
    harness.model.script(prompt := unique("First"), first := reply())
    harness.model.script(follow_up := unique("Then this"), second := reply())
    main = psutil.Process(harness.server.session(terminal.id)["pid"])
    processes = [main, *main.children(recursive=True)]

    with ThreadPoolExecutor() as pool:
        try:
            for process in filter(psutil.Process.is_running, processes):
                process.suspend()
            sending = pool.submit(terminal.post, "prompt", text=prompt)
            wait_until(lambda: any(harness.server.data.glob(f"sessions/{terminal.id}/mailbox/*.prompt")))
            terminal.post("follow-ups", text=follow_up).raise_for_status()
        finally:
            for process in filter(psutil.Process.is_running, processes):
                process.resume()
        sending.result().raise_for_status()

    terminal.status.expect("working", terminal.shows(prompt))
    terminal.requested(first)
    terminal.pause()
    assert follow_up not in terminal.screen
    terminal.status.expect("done", released := terminal.release(first))
    terminal.status.expect("working", released)
    terminal.requested(second)
    terminal.end_turn(second)
