"""Terminals outlive the server, and their screens outlive the host."""

import json
import os
import re
import stat
import subprocess
from pathlib import Path

import psutil
import pytest

from tests.support.fakes import install_script, run_python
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


def test_after_a_reboot_a_session_comes_back_exited_with_its_last_screen(server):
    session = server.open_shell(cols=61, rows=9, title="Mine")
    id = session["id"]
    node = server.api.patch(f"/api/canvas/nodes/{id}", json={"x": 11, "y": 22}).json()
    server.type(id, "echo last$((1))words\r")
    saved = wait_for_saved_screen(server, id, b"last1words")

    server.reboot()

    back = server.wait_for_state(id, "exited")
    assert (back["title"], back["cols"], back["rows"]) == ("Mine", 61, 9)
    assert server.api.get("/api/canvas/nodes").json()["nodes"] == [node | {"x": 11, "y": 22}]
    assert "last1words" in server.screen(id)
    assert stat.S_IMODE(saved.stat().st_mode) == 0o600
    assert server.api.post(f"/api/sessions/{id}/restart").json()["pid"] != session["pid"]
    server.type(id, "echo $((40 + 2))\r")
    server.wait_for_text(id, "42")
    server.api.delete(f"/api/sessions/{id}")
    server.api.delete(f"/api/canvas/closed/{id}")
    wait_until(lambda: not saved.exists())


def reopen(server, id):
    server.api.delete(f"/api/sessions/{id}").raise_for_status()
    server.api.post(f"/api/canvas/closed/{id}/reopen").raise_for_status()


def resume_all(server, id):
    server.run("stop", "--all")
    server.start().api.post("/api/resume-all").raise_for_status()


def restart(server, id):
    server.api.post(f"/api/sessions/{id}/restart").raise_for_status()


@pytest.mark.parametrize("start_again", [restart, reopen, resume_all])
def test_a_shell_that_starts_again_keeps_its_output_and_its_last_folder(server, start_again):
    (folder := server.home / "déjà vu").mkdir()
    session = server.open_shell(rows=10)
    id = session["id"]
    server.type(id, "cd d*vu; seq 101 130; printf '\\e[?1049h\\e[Hfull %s\\e[?1000h' screen; read\r")
    server.wait_for_text(id, "full screen")
    wait_until(lambda: server.session(id)["folder"] == str(folder))

    start_again(server, id)

    wait_until(lambda: server.session(id)["pid"] not in (None, session["pid"]))
    server.type(id, "echo in ${PWD##*/}\r")
    server.wait_for_text(id, "in déjà vu")
    lines = server.screen(id, scrollback=True).splitlines()
    first = lines.index("101")
    assert lines[first : first + 32] == [*map(str, range(101, 131)), "full screen", "── Restarted ──"]
    assert (server.session(id)["cwd"], server.session(id)["folder"]) == (str(server.home), str(folder))
    with Tab(server) as tab:
        tab.attach(id)
        assert not re.search(rb"\x1b\[\?(1000|1049)h", tab.wait_for_output("in déjà".encode()))


def test_a_shell_whose_last_folder_is_gone_starts_in_its_first(server):
    (folder := server.home / "gone").mkdir()
    id = server.open_shell()["id"]
    server.type(id, "cd gone\r")
    wait_until(lambda: server.session(id)["folder"] == str(folder))
    folder.rmdir()
    restart(server, id)
    assert psutil.Process(server.session(id)["pid"]).cwd() == server.session(id)["folder"] == str(server.home)


def test_an_agent_that_restarts_gets_a_clear_screen_below_its_old_output(server):
    install_script(server, "claude", 'echo "run $$"\nexec sleep 600\n')
    first = server.open("claude")
    server.wait_for_text(id := first["id"], old := f"run {first['pid']}")
    restart(server, id)
    server.wait_for_text(id, new := f"run {server.session(id)['pid']}")
    assert server.screen(id).strip() == new
    assert server.screen(id, scrollback=True).split("\n")[:3] == [old, "── Restarted ──", new]


def test_stopping_everything_keeps_the_very_last_screen(server):
    id = server.open_shell()["id"]
    server.type(id, "echo last$((1))words\r")
    server.wait_for_text(id, "last1words")
    server.run("stop", "--all")
    server.start()
    assert server.session(id)["status"]["state"] == "exited"
    assert "last1words" in server.screen(id)


def test_saving_screens_can_be_turned_off(server):
    id = server.open_shell()["id"]
    saved = wait_for_saved_screen(server, id, b"$")
    server.stop()
    server.env["TERMYARD_SAVE_SCREENS"] = "false"
    server.start()
    wait_until(lambda: not saved.exists())

    server.run("stop", "--all")  # Which would otherwise save every screen.

    assert not saved.exists()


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
