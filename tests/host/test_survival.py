"""Terminals outlive the server, and their screens outlive the host."""

import json
import os
import stat
import subprocess
from pathlib import Path

import psutil
import pytest

from tests.support.fakes import run_python
from tests.support.server import is_alive
from tests.support.tab import Tab
from tests.support.wait import wait_until

# Counts on all the while, from before the server's death until after its return.
COUNTER = """
import itertools, os, time
for number in itertools.count():
    print(number, flush=True)
    with open(os.path.expanduser("~/count"), "a") as count:
        count.write(".")
    if os.path.exists(os.path.expanduser("~/enough")):
        break
    time.sleep(0.01)
input("end")
"""


def report(state):
    """The host dates a report when it reads it, so this also asks for the cursor and waits for the reply."""
    return rf"read -rsd R -p $'\e]7501;state={state}\e\\\e[6n'"


def hook(server, state):
    return f"""echo '{json.dumps({"state": state})}' | '{server.data}/bin/hook' shell"""


def run_while_away(server, commands):
    """Has each session's shell run its command between a `kill -9` of the server and its return on another port."""
    for id, command in commands.items():
        server.type(id, f"echo wait$((1))ng; until [ -e ~/go ]; do sleep 0.02; done; {command}; touch ~/ran-{id}\r")
        server.wait_for_text(id, "wait1ng")
    server.kill()
    (server.home / "go").touch()
    wait_until(lambda: all((server.home / f"ran-{id}").exists() for id in commands))
    server.port = 0
    server.start()


@pytest.mark.cold_start
def test_no_output_is_lost_when_the_server_is_killed(server):
    id, count = run_python(server, COUNTER), server.home / "count"
    pid = server.session(id)["pid"]
    wait_until(count.exists)

    server.kill()
    at_death = count.stat().st_size
    wait_until(lambda: count.stat().st_size > at_death + 50)
    server.port = 0
    server.start()
    (server.home / "enough").touch()
    server.wait_for_text(id, "end")

    assert server.session(id)["pid"] == pid
    assert server.screen(id, scrollback=True).split() == [*map(str, range(count.stat().st_size)), "end"]
    with Tab(server) as tab:
        tab.attach(id)
        assert b"\r\n%d\r\n" % (at_death + 25) in tab.wait_for_output(b"end")


def test_reports_and_hooks_during_downtime_are_replayed_in_order(server):
    report_last, hook_last = server.open_shell()["id"], server.open_shell()["id"]
    run_while_away(
        server,
        {
            report_last: f"{report('working')}; {hook(server, 'blocked')}; {report('done')}",
            hook_last: f"{hook(server, 'working')}; {report('done')}; {hook(server, 'blocked')}",
        },
    )
    assert server.wait_for_state(report_last, "done")["status"]["source"] == "osc7501"
    assert server.wait_for_state(hook_last, "blocked")["status"]["source"] == "hook"


def test_an_exit_during_downtime_is_replayed(server):
    id = server.open_shell()["id"]
    run_while_away(server, {id: f"echo last$((1))words; touch ~/ran-{id}; exit 7"})
    assert server.wait_for_state(id, "exited")["exit_code"] == 7
    assert "last1words" in server.screen(id)


def test_what_was_read_before_a_restart_stays_read(server):
    id = server.open_shell()["id"]
    server.type(id, f"{report('working')}; {report('done')}\r")
    server.wait_for_state(id, "done")
    seen = server.api.post(f"/api/sessions/{id}/seen").json()
    server.stop()
    server.start()
    assert server.session(id) == seen


def wait_for_saved_screen(server, id, text):
    saved = server.data / "screens" / id
    wait_until(lambda: saved.exists() and text in saved.read_bytes(), timeout=40)
    return saved


@pytest.mark.parametrize("server_dies_too", [False, True], ids=["host's death", "reboot"])
def test_a_session_comes_back_exited_with_its_last_screen(server, server_dies_too):
    session = server.open_shell(cols=61, rows=9, title="Mine")
    id = session["id"]
    node = server.api.patch(f"/api/canvas/nodes/{id}", json={"x": 11, "y": 22}).json()
    server.type(id, "echo last$((1))words\r")
    saved = wait_for_saved_screen(server, id, b"last1words")

    if server_dies_too:
        server.kill()
    server.host.kill()
    if server_dies_too:
        server.start()

    back = server.wait_for_state(id, "exited")
    assert (back["title"], back["cols"], back["rows"]) == ("Mine", 61, 9)
    assert server.api.get("/api/canvas/nodes").json()["nodes"] == [node | {"x": 11, "y": 22}]
    assert "last1words" in server.screen(id)
    assert stat.S_IMODE(saved.stat().st_mode) == 0o600
    assert server.api.post(f"/api/sessions/{id}/restart").json()["pid"] != session["pid"]
    server.type(id, "echo $((40 + 2))\r")
    server.wait_for_text(id, "42")
    server.api.delete(f"/api/sessions/{id}")
    assert not saved.exists()


def test_stopping_everything_keeps_the_very_last_screen(server):
    id = server.open_shell()["id"]
    server.type(id, "echo last$((1))words\r")
    server.wait_for_text(id, "last1words")
    server.run("stop", "--all")
    server.start()
    assert server.session(id)["status"]["state"] == "exited"
    assert "last1words" in server.screen(id)


def test_a_viewer_is_carried_over_to_the_next_host(server):
    id = server.open_shell()["id"]
    with Tab(server) as tab:
        tab.attach(id)
        server.host.kill()
        tab.wait_for("reset", channel=1)
        server.api.post(f"/api/sessions/{id}/restart").raise_for_status()
        tab.type(b"echo $((40 + 2))\r")
        tab.wait_for_output(b"42\r")


def test_saving_screens_can_be_turned_off(server):
    id = server.open_shell()["id"]
    saved = wait_for_saved_screen(server, id, b"$")
    server.stop()
    server.env["TERMYARD_SAVE_SCREENS"] = "false"
    server.start()
    wait_until(lambda: not saved.exists())

    server.run("stop", "--all")  # Which would otherwise save every screen.

    assert not saved.exists()


def test_an_upgraded_server_keeps_the_old_host_until_it_is_empty(stopped_server, installation):
    server = stopped_server.start()
    session, old_host = server.open_shell(), server.host
    server.stop()
    with (installation / "host" / "service.py").open("a") as source:
        source.write("# A later release.\n")
    server.start()

    second = server.open_shell()
    assert [psutil.Process(each["pid"]).parent() for each in (session, second)] == [old_host, old_host]
    for each in (session, second):
        server.api.delete(f"/api/sessions/{each['id']}").raise_for_status()

    wait_until(lambda: not is_alive(old_host))
    assert psutil.Process(server.open_shell()["pid"]).parent() == server.host


def test_a_host_without_terminals_exits_with_its_server(server):
    host = server.host
    server.stop()
    wait_until(lambda: not is_alive(host))


FAULTY_EMULATOR = """
def _fail_after_marker(method):
    def faulty(self, *args):
        self.broken = getattr(self, "broken", False) or any(b"BREAK1" in data for data in args)
        if self.broken:
            raise RuntimeError("The planted fault")
        return method(self, *args)
    return faulty

Emulator.feed = _fail_after_marker(Emulator.feed)
Emulator.snapshot = _fail_after_marker(Emulator.snapshot)
"""


def test_a_fault_in_one_terminal_harms_neither_the_host_nor_its_own_stream(stopped_server, installation):
    with (installation / "host" / "emulator" / "__init__.py").open("a") as source:
        source.write(FAULTY_EMULATOR)
    server = stopped_server.start()
    faulty, healthy, host = server.open_shell()["id"], server.open_shell()["id"], server.host
    log = server.data / "host.log"

    server.type(faulty, "echo BREAK$((1))\r")
    wait_until(lambda: "The planted fault" in log.read_text())
    with Tab(server) as tab:
        tab.attach(faulty)
        tab.wait_for_output(b"could not restore this screen")
        tab.type(b"echo $((40 + 2))\r")
        tab.wait_for_output(b"42\r")
    server.type(healthy, "echo $((50 + 3))\r")
    server.wait_for_text(healthy, "53")

    assert server.api.delete(f"/api/sessions/{faulty}").status_code == 204
    assert server.host == host
    log.unlink()


@pytest.mark.cold_start
def test_a_long_data_folder_path_works(stopped_server):
    server = stopped_server
    server.data = server.root / ("déjà vu " * 12) / ("x" * 100)
    server.start()
    session = server.open_shell()
    server.kill()
    Path(server.session_file(session["id"])["socket"]).parent.unlink()  # As a cleaner of /tmp would.
    server.start()

    env = {"TERMYARD_SESSION_FILE": os.fspath(server.data / "sessions" / session["id"] / "session.json")}
    subprocess.run([server.data / "bin" / "hook", "shell"], input=b'{"state": "done"}', env=env, check=True)

    assert server.wait_for_state(session["id"], "done")["pid"] == session["pid"]
    assert server.run("link").returncode == 0
