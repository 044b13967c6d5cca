"""Fixtures for the tests of real agent CLIs, the choice of tests for CI, and the printed status matrix."""

from contextlib import ExitStack
from functools import cache

import pytest

from tests.agents import recording
from tests.agents.clis import CLIS
from tests.agents.harness import make_harness
from tests.agents.model_server import ModelServer
from tests.agents.scenarios.run import ScenarioRun
from tests.agents.scenarios.table import table

# CI runs the tests of Claude Code and Codex that are not `exhaustive`. Of these CLIs it runs those marked `core`.
PARTLY_IN_CI = ("copilot", "gemini", "opencode", "pi")
# Of these it runs only the one cell of the status matrix that launches, takes a turn and resumes.
BARELY_IN_CI = ("grok", "kimi")


def agent_of(item):
    """Returns the CLI that a test is for: its `agent` parameter, or else the name of its file."""
    named = item.callspec.params.get("agent") if hasattr(item, "callspec") else None
    return named or item.path.stem.removeprefix("test_")


def _is_resume(item):
    return item.callspec.params.get("scenario") == "resume"


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        agent = agent_of(item)
        if agent in BARELY_IN_CI and item.get_closest_marker("core"):
            item.own_markers = [each for each in item.own_markers if each.name != "core" or _is_resume(item)]
        elif agent not in (*PARTLY_IN_CI, *BARELY_IN_CI) and not item.get_closest_marker("exhaustive"):
            item.add_marker("core")
        # One worker runs all tests that share a CLI's harness, so that it is started and probed once.
        if {"harness", "run"} & set(item.fixturenames):
            item.add_marker(pytest.mark.xdist_group(agent))


def pytest_terminal_summary(terminalreporter):
    reports = [
        report for kind in ("passed", "skipped", "failed", "error") for report in terminalreporter.getreports(kind)
    ]
    if lines := table(report for report in reports if isinstance(report, pytest.TestReport)):
        terminalreporter.section("status matrix")
        terminalreporter.line("\n".join(lines))


@pytest.fixture
def model():
    with ModelServer() as model:
        yield model


@pytest.fixture(scope="session")
def shared_harnesses(tmp_path_factory):
    with ExitStack() as stack:

        @cache
        def harness_for(agent):
            harness = stack.enter_context(make_harness(CLIS[agent], tmp_path_factory.mktemp(agent)))
            if recording.ENABLED:
                recording.enable(harness.server)
            return harness.start()

        yield harness_for


@pytest.fixture
def harness(shared_harnesses, agent):
    """The harness for the test's `agent`. It is running, probed, and shared with the other tests of that CLI."""
    harness = shared_harnesses(agent)
    yield harness
    harness.close_sessions()
    harness.model.forget_scripts()


@pytest.fixture
def run(harness):
    run = ScenarioRun(harness)
    yield run
    run.feed.close()


@pytest.fixture
def stopped_harness(tmp_path, agent):
    """A harness that has not been started, so that a test can first change its set-up."""
    with make_harness(CLIS[agent], tmp_path) as harness:
        yield harness
