import pytest

from tests.e2e.driver import Program


@pytest.fixture
def server(shared_server):
    """An empty canvas. Starting a server costs more than most of these tests, so those of a file share one."""
    yield shared_server
    for session in shared_server.api.get("/api/sessions").json()["sessions"]:
        shared_server.api.delete(f"/api/sessions/{session['id']}").raise_for_status()
    for executable in shared_server.bin.iterdir():
        executable.unlink()


@pytest.fixture
def program(server):
    return Program(server)


@pytest.fixture
def node(server, open_page, program):
    """The terminal of `program`, open in a tab, with the keyboard."""
    node = program.shown_in(open_page(server))
    node.focus()
    return node
