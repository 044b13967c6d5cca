"""Flow control: bulk input and output lose nothing, and block no other terminal."""

import hashlib
import random

import pytest

from termyard.host.viewers import MAX_BEHIND_BYTES, WINDOW_BYTES
from tests.support.fakes import run_python
from tests.support.tab import Tab

MEGABYTE = 2**20
PASTE = random.Random(1).randbytes(10_000_000)

SLOW_READER = f"""
import hashlib, os, time, tty
tty.setraw(0)
os.write(1, b"ready ")
while not os.path.exists(os.path.expanduser("~/read")):
    time.sleep(0.01)
digest, left = hashlib.sha256(), {len(PASTE)}
while left:
    digest.update(data := os.read(0, 1000))
    left -= len(data)
os.write(1, digest.hexdigest().encode())
os.read(0, 1)
"""

LINES = [b"%07d %s\r\n" % (number, b"x" * 70) for number in range(150_000)]
FLOOD = f"""
import sys
input("ready")
sys.stdout.write("".join("%07d %s\\n" % (number, "x" * 70) for number in range({len(LINES)})))
input("the end")
"""


@pytest.fixture(scope="module")
def server(shared_server):
    return shared_server


def start(server, source):
    id = run_python(server, source)
    server.wait_for_text(id, "ready")
    return id


def test_a_huge_paste_reaches_a_slow_reader_without_blocking_other_terminals(server):
    with Tab(server) as tab:
        tab.attach(start(server, SLOW_READER), channel=1)
        tab.attach(server.open_shell()["id"], channel=2)

        tab.type(PASTE[:6_000_000], channel=1)
        tab.type(PASTE[6_000_000:], channel=1)
        tab.type(b"echo $((40 + 2))\r", channel=2)
        tab.wait_for_output(b"42\r", channel=2)

        (server.home / "read").touch()
        tab.wait_for_output(hashlib.sha256(PASTE).hexdigest().encode(), channel=1)


def test_input_past_the_limit_is_refused_with_an_error(server):
    id = start(server, "import time, tty\ntty.setraw(0)\nprint('ready', flush=True)\ntime.sleep(600)")
    with Tab(server) as tab:
        tab.attach(id)
        for _ in range(17):
            tab.type(b"x" * MEGABYTE)
        assert "16 MiB" in tab.wait_for("error", code="input_full", channel=1)["message"]
    assert server.api.post(f"/api/sessions/{id}/input", json={"data": "x" * MEGABYTE}).status_code == 413


def test_a_stalled_viewer_is_skipped_and_later_brought_up_to_date(server):
    id = start(server, FLOOD)
    with Tab(server) as live, Tab(server, acks=False) as stalled:
        live.attach(id)
        stalled.attach(id)

        live.type(b"\r")

        assert b"".join(LINES) in live.wait_for_output(b"the end")
        stalled.send("ping")
        stalled.wait_for("pong")
        assert stalled.unacked[1] < MAX_BEHIND_BYTES + WINDOW_BYTES

        stalled.acks = True
        stalled.ack()
        stalled.wait_for("reset", channel=1)
        assert LINES[-9_000] in stalled.wait_for_output(b"the end")


def test_a_program_finishes_though_its_only_viewer_has_stalled(server):
    id = start(server, FLOOD)
    with Tab(server, acks=False) as stalled:
        stalled.attach(id)
        stalled.type(b"\r")
        server.wait_for_text(id, "the end")


def test_an_endless_flood_is_interrupted_though_a_viewer_has_stalled(server):
    id = server.open_shell()["id"]
    with Tab(server) as live, Tab(server, acks=False) as stalled:
        live.attach(id)
        stalled.attach(id)
        live.type(b"yes " + b"y" * 70 + b"\r")
        while len(live.output[1]) < 2 * MAX_BEHIND_BYTES:
            live.receive()
        live.output[1].clear()

        live.type(b"\x03")

        assert len(live.wait_for_output(b"$ ")) < MAX_BEHIND_BYTES + WINDOW_BYTES


def test_characters_written_a_byte_at_a_time_stay_whole(server):
    text = "┌─┐ 日本語 🙂 … é"
    program = (
        f"import os, time\nfor byte in {text.encode()!r}:\n  os.write(1, bytes([byte])); time.sleep(0.002)\ninput()"
    )
    server.wait_for_text(run_python(server, program), text)


def test_a_flood_of_status_reports_is_rate_limited_and_the_last_one_counts(server):
    reports = r'"\x1b]7501;state=working\a\x1b]7501;state=done\a" * 20_000 + "\x1b]7501;state=error\a"'
    id = start(server, f"input('ready')\ninput({reports})")
    with Tab(server) as tab:
        server.type(id, "\r")
        tab.wait_for("session", lambda message: message["session"]["status"]["state"] == "error")
        assert len(tab.messages) < 10_000
