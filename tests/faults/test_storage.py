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
from tests.support.wait import wait_until

DISK_BYTES = 8 * 2**20


@pytest.fixture
def small_disk_server(tmp_path):
    """A server whose data folder is a small tmpfs, mounted in a namespace so that no root is needed."""
    (disk := tmp_path / "disk").mkdir()
    mount = f'mount -t tmpfs -o size={DISK_BYTES},nr_inodes=300 tmpfs "$0" && echo && exec cat'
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
def no_inodes(server):
    with pytest.raises(OSError, match="No space left"):
        [(server.data / f"filler-{number}").touch() for number in range(300)]
    yield
    for file in server.data.glob("filler-*"):
        file.unlink()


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
        assert words in server.notices()["database"]["remedy"]
        assert any(line.startswith("problem") and words in line for line in server.doctor())

    wait_until(lambda: not server.notices())
    server.api.put(f"/api/canvas/nodes/{note}/text", json={"text": "taken"}).raise_for_status()
    server.stop()
    server.start()
    after = server.session(id)
    assert (after["pid"], after["title"], after["status"]["state"]) == (shell["pid"], shell["title"], "blocked")
    assert (server.nodes()[id], server.nodes()[note]["text"]) == (layout[id], "taken")


@pytest.mark.parametrize("end", ["stop", "kill"])
@pytest.mark.parametrize("fault", [full_disk, no_inodes, locked_database])
def test_the_server_starts_without_room_to_write_and_catches_up_afterwards(request, fault, end):
    server = request.getfixturevalue("server" if fault is locked_database else "small_disk_server")
    shell, note = server.open_shell(), add_note(server, "kept")
    getattr(server, end)()

    with fault(server):
        server.start()
        assert server.nodes()[note]["text"] == "kept"
        server.type(shell["id"], "echo $((6 * 7))\r")
        server.wait_for_text(shell["id"], "42")
        browser = signed_in(server)
        # The log that a killed server leaves has room for a few more changes, but not for many.
        notes = (server.api.post("/api/canvas/nodes", json={"kind": "note", "text": "x" * 50_000}) for _ in range(20))
        assert fault is no_inodes or any(response.status_code == 503 for response in notes)
        assert fault is no_inodes or server.run("link").returncode == 0

    wait_until(lambda: "database" not in server.notices() and server.run("link").returncode == 0)
    add_note(server, "taken")
    server.kill()
    server.start()
    assert (server.session(shell["id"])["pid"], server.nodes()[note]["text"]) == (shell["pid"], "kept")
    assert browser.is_signed_in()


def test_a_damaged_database_on_a_full_disk_is_restored_when_there_is_room(small_disk_server):
    server, note = small_disk_server, add_note(small_disk_server, "kept")
    server.stop()
    (server.data / "termyard.db").write_bytes(b"damaged")

    with full_disk(server):
        assert server.start().nodes()[note]["text"] == "kept"
        assert server.notices().keys() == {"database", "database.restored"}

    wait_until(lambda: "database" not in server.notices())
    assert [file.read_bytes() for file in server.data.glob("damaged/*/termyard.db")] == [b"damaged"]


def test_a_host_that_dies_on_a_full_disk_is_replaced(small_disk_server):
    server, id = small_disk_server, small_disk_server.open_shell()["id"]
    with full_disk(server):
        server.host.kill()
        wait_until(lambda: "terminals.replaced" in server.notices())
        server.type(id, "echo $((6 * 7))\r")
        server.wait_for_text(id, "42")


def test_an_upload_that_fills_the_disk_is_refused_and_frees_its_space(small_disk_server):
    server, id = small_disk_server, small_disk_server.open_shell()["id"]
    refusal = server.api.post(f"/api/sessions/{id}/uploads?name=big", content=bytes(DISK_BYTES))
    assert (refusal.status_code, "disk is full" in refusal.text) == (503, True)
    assert server.api.post(f"/api/sessions/{id}/uploads?name=half", content=bytes(DISK_BYTES // 2)).status_code == 201
