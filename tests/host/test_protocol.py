"""A server must go on working with the host of any other release. These messages are version 1, and never change."""

import base64
import json
import struct

import pytest

from termyard.host.protocol import RESPONSES
from tests.support.host_client import APPEARANCE, connect_to_host


def text(data):
    return base64.urlsafe_b64encode(data).decode()


@pytest.fixture
def host(server):
    with connect_to_host(server) as peer:
        yield peer


def test_the_host_understands_a_server_of_version_1(host):
    assert host.ask("hello", save_screens=True).keys() >= {"version", "build", "pid", "terminals"}
    command = {"argv": [text(b"/bin/cat")], "env": {text(b"A"): text(b"\xff")}, "cwd": text(b"/")}
    assert host.ask("spawn", terminal="t", command=command, appearance=APPEARANCE)["type"] == "done"
    assert host.ask("attach", terminal="t", view=3)["type"] == "done"
    assert host.ask("write", terminal="t", data=text(b"one "))["type"] == "done"
    host.send(1, 3, b"two")
    while b"two" not in host.output:
        host.receive()
    host.send(2, 3, struct.pack("!I", len(host.output)))
    assert host.ask("resize", terminal="t", cols=30, rows=4)["type"] == "done"
    assert host.ask("read", terminal="t", scrollback=False)["text"] == "one two"
    assert host.ask("detach", view=3)["type"] == "done"
    assert host.ask("close", terminal="t")["type"] == "done"
    assert host.ask("restore", terminal="t", appearance=APPEARANCE)["type"] == "done"

    start, reset, *_ = host.notices
    assert start.keys() >= {"terminal", "sequence", "at", "kind", "pid"}
    assert reset.items() >= {"type": "reset", "view": 3, "cols": 40, "rows": 5}.items()


def test_the_host_tolerates_a_later_servers_additions(host):
    host.send(200, 0, b"a frame of a later kind")
    assert host.ask("hello", save_screens=True, a_later_field=1)["type"] == "welcome"
    assert host.ask("a_later_request")["code"] == "unsupported"


def test_the_server_understands_a_host_of_version_1():
    event = {"type": "event", "terminal": "t", "sequence": 1, "at": 0.5, "kind": "exit", "exit_code": 0}
    terminal = {"terminal": "t", "cols": 80, "rows": 24, "events": [event]}
    for message in (
        event,
        {"type": "welcome", "version": 1, "build": "b", "pid": 1, "terminals": [terminal]},
        {"type": "screen", "text": "", "bracketed_paste": False},
        {"type": "done"},
        {"type": "failure", "code": "exited", "message": "", "view": 1},
        {"type": "reset", "view": 1, "cols": 80, "rows": 24},
        {"type": "size", "view": 1, "cols": 80, "rows": 24},
    ):
        assert RESPONSES.validate_json(json.dumps(message)).model_dump(exclude_unset=True) == message
