"""Exceeding a limit returns an error that names it, and the server keeps running."""

import http.client
import json
import os
import time
from contextlib import ExitStack, closing

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus

from termyard.features.access.sign_ins import MAX_SOCKETS
from termyard.features.terminals import uploads
from termyard.features.terminals.channels import MAX_CHANNELS
from termyard.sessions.lifecycle import MAX_SESSIONS
from termyard.sessions.store import TIMELINE_LENGTH
from tests.support.fakes import install_script
from tests.support.tab import Tab

MIB = 2**20
BODIES = [
    ("/api/sessions", 2 * MIB, "2 MiB"),
    ("/api/sessions/{id}/input", 17 * MIB, "17 MiB"),
    ("/hooks/{id}", 8 * MIB, "8 MiB"),
    ("/api/sessions/{id}/uploads?name=big", 32 * MIB, "32 MiB"),
    ("/login", 64 * 1024, "64 KiB"),
]


@pytest.fixture(scope="module")
def server(shared_server):
    return shared_server


@pytest.fixture(scope="module")
def id(server):
    return server.open_shell()["id"]


@pytest.mark.parametrize(("path", "limit", "words"), BODIES)
@pytest.mark.parametrize("is_announced", [True, False], ids=["announced", "chunked"])
def test_a_body_is_refused_without_waiting_for_its_end(server, id, path, limit, words, is_announced):
    with closing(http.client.HTTPConnection("127.0.0.1", server.port, timeout=20)) as connection:
        connection.putrequest("POST", path.format(id=id))
        connection.putheader("Authorization", f"Bearer {server.token}")
        if is_announced:
            connection.putheader("Content-Length", limit + 1)
            connection.endheaders()
        else:
            connection.putheader("Transfer-Encoding", "chunked")
            connection.endheaders(b"%x\r\n%s\r\n" % (limit + 1, bytes(limit + 1)))
        response = connection.getresponse()
        assert (response.status, words in json.load(response)["error"]["message"]) == (413, True)


def test_a_long_text_frame_is_refused_and_a_huge_frame_closes_its_socket(server):
    with Tab(server) as tab:
        tab.send("ping", padding="x" * 64 * 1024)
        assert "64 KiB" in tab.wait_for("error", code="too_large")["message"]
        tab.socket.socket.sendall(b"\x82\xff" + (17 * MIB + 1).to_bytes(8) + b"mask")  # Its header alone.
        with pytest.raises(ConnectionClosed, match="1009"):
            tab.wait_for("pong")


def test_channels_per_socket_are_limited(server, id):
    with Tab(server) as tab:
        for channel in range(MAX_CHANNELS + 1):
            tab.send("attach", channel=channel, session=id)
        assert f"{MAX_CHANNELS} channels" in tab.wait_for("error", channel=MAX_CHANNELS)["message"]
        tab.send("detach", channel=0)
        tab.attach(id, MAX_CHANNELS)


def test_open_sockets_are_limited(stopped_server):
    server = stopped_server.start()
    with ExitStack() as tabs:
        for _ in range(MAX_SOCKETS):
            tabs.enter_context(Tab(server))
        with pytest.raises(InvalidStatus, match="409"):
            Tab(server)
        assert f"{MAX_SOCKETS} tabs" in server.api.post("/api/access/check").json()["error"]["message"]


@pytest.mark.parametrize(("cols", "rows", "words"), [(501, 24, "500"), (80, 201, "200"), (9, 24, "10")])
def test_a_terminals_size_is_limited(server, id, cols, rows, words):
    assert words in server.refusal("shell", cols=cols, rows=rows)
    assert server.api.post(f"/api/sessions/{id}/resize", json={"cols": cols, "rows": rows}).status_code == 422


def test_sessions_are_limited(stopped_server):
    install_script(stopped_server, "brief", "")
    stopped_server.configure("[agents.brief]")
    server = stopped_server.start()
    ids = [server.open("brief", cols=10, rows=2)["id"] for _ in range(MAX_SESSIONS)]

    assert str(MAX_SESSIONS) in server.refusal("brief", status=409)
    server.api.delete(f"/api/sessions/{ids[0]}").raise_for_status()
    server.open("brief")


def test_a_timeline_keeps_its_newest_entries(server, id):
    for state in ("working", "done") * TIMELINE_LENGTH + ("error",):
        server.hook(id, {"state": state})
    changes = server.api.get(f"/api/sessions/{id}/timeline").json()["timeline"]
    assert (len(changes), changes[-1]["state"]) == (TIMELINE_LENGTH, "error")


def test_the_oldest_uploads_are_pruned(server, id):
    def upload(*, size=1, days_old=0):
        path = server.api.post(f"/api/sessions/{id}/uploads?name=file", content=b"x").json()["path"]
        os.truncate(path, size)  # Sparse, so that it takes no room.
        os.utime(path, (0, time.time() - days_old * 86400))
        return path

    stale = upload(days_old=uploads.KEPT_DAYS + 1)
    older, newer = (upload(size=uploads.KEPT_BYTES // 2, days_old=days) for days in (2, 1))
    assert list(map(os.path.exists, (stale, older, newer))) == [False, True, True]
    newest = upload()
    assert list(map(os.path.exists, (older, newer, newest))) == [False, True, True]
