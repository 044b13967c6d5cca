"""The page's WebSocket: attaching terminals, resizing, bad messages and restarts."""

import pytest

from termyard import __version__
from tests.support.tab import Tab


@pytest.fixture(scope="module")
def server(shared_server):
    return shared_server


def test_hello_has_the_version_and_the_sessions(server):
    session = server.open_shell()
    with Tab(server) as tab:
        assert tab.hello["version"] == __version__
        assert session in tab.hello["sessions"]


def test_one_socket_carries_several_terminals(server):
    with Tab(server) as tab:
        for channel in (0, 2**32 - 1):
            tab.attach(server.open_shell()["id"], channel)
        tab.type(b"echo $((40 + 2))\r", channel=0)
        tab.type(b"echo $((50 + 3))\r", channel=2**32 - 1)

        assert b"53\r" not in tab.wait_for_output(b"42\r", channel=0)
        assert b"42\r" not in tab.wait_for_output(b"53\r", channel=2**32 - 1)


def test_a_resize_reaches_the_program_and_every_viewer(server):
    id = server.open_shell()["id"]
    with Tab(server) as resizing, Tab(server) as watching:
        resizing.attach(id)
        watching.attach(id, channel=9)

        resizing.send("resize", channel=1, cols=77, rows=11)
        resizing.type(b"stty size\r")

        watching.wait_for("size", channel=9, cols=77, rows=11)
        watching.wait_for("reset", channel=9, cols=77, rows=11)
        watching.wait_for_output(b"11 77", channel=9)
    assert (server.session(id)["cols"], server.session(id)["rows"]) == (77, 11)


def test_a_detached_channel_gets_no_more_output(server):
    id = server.open_shell()["id"]
    with Tab(server) as tab:
        tab.attach(id, channel=1)
        tab.attach(id, channel=2)
        tab.send("detach", channel=1)
        tab.type(b"echo $((40 + 2))\r", channel=2)
        tab.wait_for_output(b"42\r", channel=2)
        tab.send("ping")
        tab.wait_for("pong")
        assert b"echo" not in tab.output[1]


@pytest.mark.parametrize(
    ("frame", "code", "channel"),
    [
        ("not json", "invalid", None),
        ('{"type": "dance"}', "invalid", None),
        ('{"type": "attach", "channel": -1, "session": "x"}', "invalid", None),
        ('{"type": "attach", "channel": 3, "session": "nope"}', "not_found", 3),
        ('{"type": "resize", "channel": 3, "cols": 80, "rows": 24}', "not_found", 3),
        ('{"type": "resize", "channel": 3, "cols": 0, "rows": 24}', "invalid", 3),
        (b"\0\0\0\3keys", "not_found", 3),
        (b"\0", "invalid", None),
    ],
)
def test_a_bad_message_is_refused_and_the_socket_stays_open(server, frame, code, channel):
    with Tab(server) as tab:
        tab.socket.send(frame)
        refusal = tab.wait_for("error")
        assert (refusal["code"], refusal["channel"]) == (code, channel)
        tab.send("ping")
        tab.wait_for("pong")


def test_a_viewer_follows_its_session_through_a_restart(server):
    id = server.open_shell()["id"]
    with Tab(server) as tab:
        tab.attach(id)
        tab.type(b"exit\r")
        server.wait_for_state(id, "exited")
        tab.type(b"lost")
        tab.wait_for("error", code="exited", channel=1)

        server.api.post(f"/api/sessions/{id}/restart").raise_for_status()

        tab.wait_for("reset", channel=1)
        tab.type(b"echo $((40 + 2))\r")
        tab.wait_for_output(b"42\r")


def test_a_restart_leaves_none_of_the_last_programs_modes_on(server):
    id, modes = server.open_shell()["id"], (b"\x1b[?1049h", b"\x1b[?1003h", b"\x1b[?1006h")

    def modes_in_snapshot(text):
        server.wait_for_text(id, text)
        with Tab(server) as tab:
            tab.attach(id)
            tab.type(b"@")
            snapshot = tab.wait_for_output(b"@")
        return tuple(mode for mode in modes if mode in snapshot)

    server.type(id, r"printf '\e[?1049h\e[?1003h\e[?1006h'; echo $((40 + 2)); exec cat" + "\r")
    assert modes_in_snapshot("42") == modes
    server.api.post(f"/api/sessions/{id}/restart").raise_for_status()
    server.type(id, "echo $((50 + 3))\r")
    assert modes_in_snapshot("53") == ()
