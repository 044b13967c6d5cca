"""The server when its disk is full, and when another program has locked its database."""

import shlex
import sqlite3
import subprocess
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from tests.e2e.driver import add_note
from tests.support.server import TERMYARD, Server
from tests.support.sign_in import signed_in
from tests.support.tab import Tab

DISK_BYTES = 8 * 2**20


@pytest.fixture
def small_disk_server(tmp_path):
    """A server whose data folder is a small tmpfs, mounted in a namespace so that no root is needed."""
    (disk := tmp_path / "disk").mkdir()
    mount = f'mount -t tmpfs -o size={DISK_BYTES} tmpfs "$0" && echo && exec cat'
    holder = ["unshare", "--map-root-user", "--mount", "sh", "-c", mount, disk]
    with (
        subprocess.Popen(holder, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as namespace,
        closing(Server(tmp_path)) as server,
    ):
        assert namespace.stdout.readline()
        enter = ["nsenter", f"--target={namespace.pid}", "--user", "--mount", "--preserve-credentials", str(TERMYARD)]
        server.command = server.install("enter", f'#!/bin/sh\nexec {shlex.join(enter)} "$@" --data-dir "{disk}"')
        server.data = Path(f"/proc/{namespace.pid}/root{disk}")
        yield server.start()


@contextmanager
def full_disk(server):
    with pytest.raises(OSError, match="No space left"):
        (server.data / "filler").write_bytes(bytes(DISK_BYTES))
    yield
    (server.data / "filler").unlink()


@contextmanager
def locked_database(server):
    with closing(sqlite3.connect(server.data / "termyard.db")) as database:
        database.execute("BEGIN IMMEDIATE")
        yield


@pytest.mark.parametrize(
    ("fixture", "fault", "words"),
    [("small_disk_server", full_disk, "is full"), ("server", locked_database, "locked by another program")],
    ids=["full", "locked"],
)
def test_changes_are_refused_clearly_while_terminals_and_the_layout_are_unharmed(request, fixture, fault, words):
    server = request.getfixturevalue(fixture)
    shell, note = server.open_shell(), add_note(server, "kept")
    id, layout = shell["id"], server.nodes()

    with fault(server):
        for response in (
            server.api.patch(f"/api/canvas/nodes/{id}", json={"x": 5000}),
            server.api.put(f"/api/canvas/nodes/{note}/text", json={"text": "refused"}),
            server.api.patch(f"/api/sessions/{id}", json={"title": "Refused"}),
            server.api.post("/api/sessions", json={"agent": "shell", "cwd": "~"}),
        ):
            error = response.json()["error"]
            assert (response.status_code, error["code"], words in error["message"]) == (503, "storage", True), error
        assert server.nodes() == layout
        assert len(server.host.children()) == 1

        with Tab(server) as tab:
            tab.attach(id)
            tab.type(b"echo $((6 * 7))\r")
            tab.wait_for_output(b"42\r")
        server.hook(id, {"state": "blocked", "message": "May I?"})
        assert server.session(id)["status"]["state"] == "blocked"
        assert signed_in(server).is_signed_in()

    server.api.put(f"/api/canvas/nodes/{note}/text", json={"text": "taken"}).raise_for_status()
    server.stop()
    server.start()
    after = server.session(id)
    assert (after["pid"], after["title"], after["status"]["state"]) == (shell["pid"], shell["title"], "blocked")
    assert (server.nodes()[id], server.nodes()[note]["text"]) == (layout[id], "taken")


def test_an_upload_that_fills_the_disk_is_refused_and_frees_its_space(small_disk_server):
    server, id = small_disk_server, small_disk_server.open_shell()["id"]
    refusal = server.api.post(f"/api/sessions/{id}/uploads?name=big", content=bytes(DISK_BYTES))
    assert (refusal.status_code, "disk is full" in refusal.text) == (503, True)
    assert server.api.post(f"/api/sessions/{id}/uploads?name=half", content=bytes(DISK_BYTES // 2)).status_code == 201
