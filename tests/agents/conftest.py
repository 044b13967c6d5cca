from contextlib import ExitStack
from functools import cache

import pytest

from tests.agents import recording
from tests.agents.clis import CLIS
from tests.agents.model_server import ModelServer
from tests.agents.rig import make_rig
from tests.agents.scenarios.run import Run
from tests.agents.scenarios.table import table

# CI runs the tests of Claude Code and Codex that are not `exhaustive`. Of these CLIs it runs those marked `core`.
PARTLY_IN_CI = ("copilot", "gemini", "opencode", "pi")


def agent_of(item):
    """The CLI that a test is for: its parameter, or else the one that its file is named after."""
    named = item.callspec.params.get("agent") if hasattr(item, "callspec") else None
    return named or item.path.stem.removeprefix("test_")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        agent = agent_of(item)
        if agent not in PARTLY_IN_CI and not item.get_closest_marker("exhaustive"):
            item.add_marker("core")
        # One worker takes all that share a CLI's rig, so that it is started and probed once.
        if {"rig", "run"} & set(item.fixturenames):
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
def shared_rigs(tmp_path_factory):
    with ExitStack() as stack:

        @cache
        def rig_of(agent):
            rig = stack.enter_context(make_rig(CLIS[agent], tmp_path_factory.mktemp(agent)))
            if recording.IS_WANTED:
                recording.tap(rig.server)
            return rig.start()

        yield rig_of


@pytest.fixture
def rig(shared_rigs, agent):
    """For the test's `agent` parameter. Running, probed, and shared with the other tests of that CLI."""
    rig = shared_rigs(agent)
    yield rig
    rig.close_sessions()
    rig.model.forget_scripts()


@pytest.fixture
def run(rig):
    run = Run(rig)
    yield run
    run.feed.close()


@pytest.fixture
def stopped_rig(tmp_path, agent):
    """For a test that changes the set-up before it calls `start`."""
    with make_rig(CLIS[agent], tmp_path) as rig:
        yield rig
