"""Every scenario in every real CLI. `-k codex-approved` runs one cell, and `-rP` shows its timeline and delays."""

import sys

import pytest

from tests.agents import recording
from tests.agents.clis import CLIS, codex
from tests.agents.scenarios import SCENARIOS
from tests.agents.scenarios.run import Run
from tests.support.wait import wait_until

CORE = ("plain_turn", "interrupt", "inbox", "resume")
CELLS = [
    pytest.param(agent, scenario, marks=[pytest.mark.core] if scenario in CORE else [])
    for agent in CLIS
    for scenario in SCENARIOS
]


@pytest.fixture
def run(request, record_property, agent, scenario):
    record_property("cell", (agent, scenario))
    if why := CLIS[agent].controls.impossible.get(scenario):
        pytest.skip(why)
    run = Run(request.getfixturevalue("rig"))
    yield run
    run.feed.close()


@pytest.mark.timeout(240)
@pytest.mark.parametrize(("agent", "scenario"), CELLS)
def test_cell(run, scenario, record_property):
    try:
        SCENARIOS[scenario](run)
        faults = run.judge()
    finally:
        sys.stdout.write(run.account())

    run.rig.close_sessions()  # A CLI may write its files as it ends.
    assert run.rig.changed_settings() == []
    if faults:
        pytest.fail("\n".join(faults), pytrace=False)
    if recording.IS_WANTED:
        recording.keep(run, scenario)
    record_property("worst_delay", max(seconds for _, seconds in run.delays))


@pytest.mark.parametrize("agent", ["codex"])
def test_a_hook_that_the_user_of_codex_trusts_still_fires(stopped_rig):
    """It has a rig of its own, since that trust would not carry over to the accounts of other tests."""
    fired = codex.add_trusted_hook(stopped_rig.server)
    stopped_rig.server.start()
    stopped_rig.first_turn("light the lamp")
    wait_until(fired.exists)
