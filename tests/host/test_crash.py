"""Programs outlive a PTY host that is killed, or whose files are deleted."""

import shutil

import psutil
import pytest

from tests.host.helpers import FULL_SCREEN, kill_host, run
from tests.support.fakes import run_python
from tests.support.host_client import connect_to_host
from tests.support.server import is_alive
from tests.support.tab import Tab
from tests.support.wait import wait_until

# A host that is killed just as the server confirms keys counts as having lost them. This command outlasts that.
UNTIL_CONFIRMED = b"sleep 0.5"
CRASHING_REPLAY = """
import os
sound_replay = replay
def replay(emulator, saved, unsaved, *size):
    if b"poison" in (saved.snapshot if saved else b"") + (unsaved.data if unsaved else b""):
        os._exit(1)
    sound_replay(emulator, saved, unsaved, *size)
"""
CRASHING_SNAPSHOT = """
import os
sound_snapshot = Emulator.snapshot
Emulator.snapshot = lambda self: os._exit(1) if b"poison" in (data := sound_snapshot(self)) else data
"""


def test_a_program_keeps_its_pid_its_screen_and_its_viewer_when_the_host_is_killed(server):
    session = server.open_shell(cols=61, rows=9)
    id = session["id"]
    run(server, id, "kept=42; seq 101 130", "130\n$")
    before = server.screen(id, scrollback=True)
    saved = server.data / "screens" / id
    wait_until(lambda: saved.exists() and b"130" in saved.read_bytes(), timeout=40)

    with Tab(server) as tab:
        tab.attach(id)
        for round in range(3):
            kill_host(server)
            tab.wait_for("reset", channel=1)
            tab.type(b"%s; echo %d-$kept\r" % (UNTIL_CONFIRMED, round))
            tab.wait_for_output(b"%d-42" % round)

    assert server.screen(id, scrollback=True).startswith(before)
    assert server.session(id).items() >= {"pid": session["pid"], "cols": 61, "rows": 9, "lost": False}.items()
    wait_until(lambda: run(server, id, "clear; stty size", " 61") or "9 61" in server.screen(id))
    assert server.notices()["terminals.replaced"]["severity"] == "repaired"


def test_output_that_was_never_saved_comes_back_from_the_servers_copy(stopped_server):
    stopped_server.env["TERMYARD_SAVE_SCREENS"] = "false"
    server = stopped_server.start()
    id = server.open_shell()["id"]
    # The copy is sent on a timer, so a second of later output shows that it has gone.
    run(server, id, "seq 101 130; for n in {1..10}; do sleep 0.1; echo tick $n; done", "tick 10")
    kill_host(server)
    assert "\n".join(map(str, range(101, 131))) in server.screen(id, scrollback=True)
    assert not (server.data / "screens").exists()


def test_a_server_is_sent_the_unsaved_output_before_it_is_welcomed(stopped_server):
    stopped_server.env["TERMYARD_SAVE_SCREENS"] = "false"
    id = stopped_server.start().open_shell()["id"]
    with connect_to_host(stopped_server) as host:
        host.ask("hello", save_screens=False, wants_unsaved=True)
        assert [each["terminal"] for each in host.notices if each["type"] == "unsaved"] == [id]


def test_a_full_screen_program_is_made_to_redraw(server):
    id = run_python(server, FULL_SCREEN, cols=70)
    server.wait_for_text(id, "draw 1 at 70")
    kill_host(server)
    server.wait_for_text(id, "draw 3 at 70")
    server.type(id, "x")
    server.wait_for_text(id, "got x")


def test_an_adopted_program_has_no_exit_code_and_can_be_closed_or_restarted(server):
    exits, closed, restarted = sessions = [server.open_shell() for _ in range(3)]
    exited = server.open_shell()["id"]
    server.type(exited, "exit 7\r")
    before = server.wait_for_state(exited, "exited")
    run(server, closed["id"], "trap '' HUP; sleep 600 & echo $((6 * 7))", "42")
    processes = [psutil.Process(each["pid"]) for each in sessions] + psutil.Process(closed["pid"]).children()
    kill_host(server)

    server.type(exits["id"], "exit 3\r")
    server.api.delete(f"/api/sessions/{closed['id']}").raise_for_status()
    server.api.post(f"/api/sessions/{restarted['id']}/restart").raise_for_status()

    ended = server.wait_for_state(exits["id"], "exited")
    assert (ended["exit_code"], ended["lost"]) == (None, False)
    assert "exit code is unknown" in ended["status"]["reason"]
    assert not any(map(is_alive, processes))
    assert server.session(exited) == before
    server.type(restarted["id"], "exit 5\r")
    assert server.wait_for_state(restarted["id"], "exited")["exit_code"] == 5


def test_status_reports_are_heard_after_the_host_is_replaced(server):
    id = server.open_shell()["id"]
    for state in ("working", "done"):
        kill_host(server)
        server.type(id, rf"printf '\e]7501;state={state}\e\\'" + "\r")
        server.wait_for_state(id, state)


def test_the_server_keeps_no_descriptor_of_a_terminal_that_has_ended(server):
    def ptys():
        return len([each for each in server_fds.iterdir() if each.exists() and each.resolve().name == "ptmx"])

    server_fds = server.root / f"/proc/{server.process.pid}/fd"
    first, second = server.open_shell()["id"], server.open_shell()["id"]
    kill_host(server)
    run(server, first, "echo $((6 * 7))", "42")
    wait_until(lambda: ptys() == 2)
    server.type(first, "exit\r")
    server.api.delete(f"/api/sessions/{second}")
    wait_until(lambda: ptys() == 0)


def test_a_server_that_stops_just_after_the_host_died_first_finds_its_programs_a_new_one(server):
    session = server.open_shell()
    kill_host(server)
    server.stop()
    run(server.start(), session["id"], "echo pid $$", f"pid {session['pid']}")


def test_programs_wait_in_the_server_while_no_host_can_start(stopped_server, installation):
    server, main = stopped_server.start(), installation / "host" / "__main__.py"
    session = server.open_shell()
    moved = main.rename(main.with_suffix(".moved"))
    kill_host(server)

    wait_until(lambda: server.api.get("/healthz").status_code == 503)
    assert "could not start" in server.notices()["terminals"]["message"]
    assert server.api.post(f"/api/sessions/{session['id']}/input", json={"data": "exit\r"}).status_code == 503
    assert "alone keeps your programs alive" in server.run("stop").stderr

    moved.rename(main)
    wait_until(lambda: server.api.get("/healthz").status_code == 200)
    run(server, session["id"], "echo pid $$", f"pid {session['pid']}")


def test_a_host_that_is_told_to_terminate_leaves_exact_screens_to_the_next(server):
    session, host = server.open_shell(), server.host
    run(server, id := session["id"], "seq 101 130", "130\n$")
    host.terminate()
    wait_until(lambda: not is_alive(host))
    run(server, id, "echo pid $$", f"pid {session['pid']}")
    assert "129\n130\n$ echo pid $$\n" in server.screen(id)


def test_a_line_that_is_typed_through_a_crash_runs_whole(server):
    id = server.open_shell()["id"]
    with Tab(server) as tab:
        tab.attach(id)
        tab.type(UNTIL_CONFIRMED + b"; echo re''ady\recho $((6")
        server.wait_for_text(id, "ready\n$ echo $((6")
        kill_host(server)
        server.api.get("/healthz")  # The server has now seen the connection close.
        tab.type(b" * 7))\r")
        server.wait_for_text(id, "42")


@pytest.mark.parametrize("code", [CRASHING_REPLAY, CRASHING_SNAPSHOT], ids=["replay", "snapshot"])
def test_a_screen_that_crashes_every_host_is_given_up_and_the_others_are_kept(stopped_server, installation, code):
    stopped_server.env["TERMYARD_SAVE_SCREENS"] = "false"
    with (installation / "host" / "restoring.py").open("a") as source:
        source.write(code)
    server = stopped_server.start()
    first, poisoned, last = ids = [server.open_shell()["id"] for _ in range(3)]
    for id in ids:
        word = "poison" if id == poisoned else "kept"
        run(server, id, f"echo {word}; for n in {{1..5}}; do sleep 0.1; echo tick $n; done", "tick 5")

    kill_host(server)

    with Tab(server) as tab:
        tab.send("attach", channel=1, session=poisoned)
        server.wait_for_text(poisoned, "output is missing")
    run(server, poisoned, "echo $((6 * 7))", "42")
    assert all("\nkept\n" in server.screen(id) for id in (first, last))


def test_a_flood_before_a_full_screen_program_stays_on_the_main_screen(stopped_server):
    stopped_server.env["TERMYARD_SAVE_SCREENS"] = "false"
    server = stopped_server.start()
    id = server.open_shell()["id"]
    ticks = "for n in {1..5}; do sleep 0.1; echo tick $n; done"
    run(
        server,
        id,
        rf"seq 100000; printf '\e[?1049l\e[99B\e[?1049h'; {ticks}; read; printf '\e[?1049l'; echo $((6 * 7))x",
        "tick 5",
    )
    kill_host(server)
    run(server, id, "", "42x")
    assert "99000\n99001\n" in server.screen(id, scrollback=True)


@pytest.mark.cold_start
@pytest.mark.parametrize("is_adopted", [False, True])
def test_terminals_come_back_after_the_data_folder_was_deleted_with_no_server(server, is_adopted):
    session = server.open_shell()
    if is_adopted:
        kill_host(server)
    run(server, session["id"], "cd bin; echo $((6 * 7))", "42")
    server.stop()
    shutil.rmtree(server.data)
    assert any("lost its socket" in line for line in server.doctor())

    server.start()

    back = server.session(session["id"])
    assert (back["pid"], back["title"], back["cwd"]) == (session["pid"], "Recovered bash", str(server.bin))
    run(server, session["id"], "echo pid $$", f"42\n$ echo pid $$\npid {session['pid']}")
    assert "back on the canvas" in server.notices()["sessions"]["message"]


@pytest.mark.cold_start
def test_stopping_everything_finds_a_host_whose_folder_is_gone(server):
    processes = [psutil.Process(server.open_shell()["pid"]), server.host]
    server.stop()
    shutil.rmtree(server.data)
    assert "Every terminal has been ended" in server.run("stop", "--all").stdout
    assert not any(map(is_alive, processes))
