"""Fixtures for all tests: servers, Chromium and its pages. Also marks the slow tests."""

import shutil
from pathlib import Path

import hypothesis
import pytest

from termyard.transports.templates import ASSETS, PACKAGE
from tests.support.browser import Tabs, launch_chromium
from tests.support.server import Server

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")

TESTS = Path(__file__).parent
# `make test` leaves these to `make test-slow`, except tests marked `journey`. The longest come first.
SLOW = (
    *("test_packaging.py", "engines", "machines", "release/test_upgrade.py", "remote", "faults", "e2e"),
    *("host/test_survival.py", "host/test_crash.py", "host/test_freeze.py", "host/test_upgrade.py"),
    *("test_composition.py", "cli", "features/tasks", "features/inbox/test_stalls.py", "core/test_database_repair.py"),
)


def slow_rank(item):
    return next((rank for rank, name in enumerate(SLOW) if item.path.is_relative_to(TESTS / name)), len(SLOW))


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    items.sort(key=slow_rank)  # So that no worker is left with a long file when the others are done.
    for item in items:
        if slow_rank(item) < len(SLOW) and not item.get_closest_marker("journey"):
            item.add_marker("slow")


@pytest.fixture
def stopped_server(request, tmp_path):
    """A server that has not been started, so that a test can first prepare its home, environment or flags."""
    server = Server(tmp_path, may_fork=not request.node.get_closest_marker("cold_start"))
    yield server
    server.close()


@pytest.fixture
def server(stopped_server):
    return stopped_server.start()


@pytest.fixture
def installation(stopped_server):
    """A copy of the package that the server runs from, for a test to upgrade or to break."""
    copy = stopped_server.root / "site" / "termyard"
    shutil.copytree(PACKAGE, copy)
    for folder in ("templates", "static"):
        (copy / folder).symlink_to(ASSETS / folder)
    stopped_server.env["PYTHONPATH"] = str(copy.parent)
    return copy


@pytest.fixture(scope="module")
def shared_server(tmp_path_factory):
    """One server for all tests of a file. They must leave it unchanged, apart from new sessions."""
    server = Server(tmp_path_factory.mktemp("shared"))
    try:
        yield server.start()
    finally:
        server.close()


@pytest.fixture(scope="session")
def browser():
    with launch_chromium() as browser:
        yield browser


@pytest.fixture
def tabs(browser):
    tabs = Tabs(browser)
    yield tabs
    tabs.close()
    assert tabs.errors == []


@pytest.fixture
def open_page(tabs):
    """`open_page(server, **context_options)` gives a signed-in page."""
    return tabs.signed_in
