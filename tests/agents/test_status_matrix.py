"""Runs every status scenario in every real CLI. `-k codex-approved` runs one, and `-rP` shows its timeline."""

import sys

import pytest

from tests.agents import recording
from tests.agents.clis import CLIS, codex
from tests.agents.scenarios import SCENARIOS
from tests.agents.scenarios.run import ScenarioRun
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
    run = ScenarioRun(request.getfixturevalue("harness"))
    yield run
    run.feed.close()


@pytest.mark.timeout(240)
@pytest.mark.parametrize(("agent", "scenario"), CELLS)
def test_a_scenario_gives_the_right_statuses(run, scenario, record_property):
    try:
        SCENARIOS[scenario](run)
        faults = run.final_faults()
    finally:
        sys.stdout.write(run.report())

    run.harness.close_sessions()  # A CLI may write its files as it ends.
    assert run.harness.changed_settings() == []
    if faults:
        pytest.fail("\n".join(faults), pytrace=False)
    if recording.ENABLED:
        recording.save(run, scenario)
    record_property("worst_delay", max(seconds for _, seconds in run.delays))


@pytest.mark.parametrize("agent", ["codex"])
def test_a_hook_that_the_user_of_codex_trusts_still_fires(stopped_harness):
    """Uses its own harness, since that trust would not carry over to the accounts of other tests."""
    fired = codex.add_trusted_hook(stopped_harness.server)
    stopped_harness.server.start()
    stopped_harness.first_turn("light the lamp")
    wait_until(fired.exists)
