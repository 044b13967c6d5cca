"""Fixtures for the tests that drive the page in Chromium."""

import shutil
from functools import partial

import pytest

from tests.e2e.driver import Program
from tests.support.claude_driver import Claude, install_claude
from tests.support.git import Repository


@pytest.fixture
def server(shared_server):
    """A server with an empty canvas. Starting one costs more than most of these tests, so those of a file share it."""
    yield shared_server
    for kind in ("sessions", "presets", "accounts"):
        for each in shared_server.api.get(f"/api/{kind}").json()[kind]:
            shared_server.api.delete(f"/api/{kind}/{each['id']}").raise_for_status()
    shared_server.clear_canvas()
    for task in shared_server.api.get("/api/tasks").json()["tasks"]:
        shared_server.api.post(f"/api/tasks/{task['id']}/archive", json={}).raise_for_status()
    shared_server.config.unlink(missing_ok=True)
    for executable in shared_server.bin.iterdir():
        executable.unlink()
    for folder in shared_server.root.glob("fake-*"):
        shutil.rmtree(folder, ignore_errors=True)  # A probe may still be writing to it.


@pytest.fixture
def repository(tmp_path):
    """A repository that is named after its test, since the tests of a file share one folder for worktrees."""
    repository = Repository.create(tmp_path / tmp_path.name, {".gitignore": ".env\n*.key\n", "a.txt": "1\n"})
    repository.write({".env": "PORT=1\n", "dev.key": ""})
    return repository


@pytest.fixture
def program(server):
    return Program(server)


@pytest.fixture
def node(server, open_page, program):
    """The terminal of `program`, open in a tab and focused."""
    node = program.shown_in(open_page(server))
    node.focus()
    return node


@pytest.fixture
def start_claude(server):
    """`start_claude(title, **options)` gives a fake Claude Code at its prompt."""
    install_claude(server)
    return partial(Claude, server)
