"""A frozen PTY host is reported and replaced, and nothing that waited for it is done twice or late."""

import signal
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from tests.host.helpers import kill_host, run
from tests.support.fakes import install_script
from tests.support.server import is_alive
from tests.support.tab import Tab
from tests.support.wait import wait_until


def test_a_frozen_host_is_reported_and_replaced_and_each_waiting_call_is_done_once(server):
    typed, restarted, closed = (server.open_shell() for _ in range(3))
    (host := server.host).suspend()

    with ThreadPoolExecutor(4) as pool:
        doctor = pool.submit(server.doctor)
        calls = [
            pool.submit(server.api.post, f"/api/sessions/{typed['id']}/input", json={"data": "echo $$ >> ~/ran\r"}),
            pool.submit(server.api.post, f"/api/sessions/{restarted['id']}/restart"),
            pool.submit(server.api.delete, f"/api/sessions/{closed['id']}"),
        ]
        health = wait_until(lambda: (reply := server.api.get("/healthz")).is_error and reply, timeout=10)

    assert (health.status_code, health.json()) == (503, {"status": "unavailable", "failing": ["terminals"]})
    assert [call.result().is_success for call in calls] == [True] * 3
    assert not is_alive(host)
    assert server.api.get("/healthz").json() == {"status": "ok"}
    assert any("terminals" in line and ("not answering" in line or "replaced" in line) for line in doctor.result())
    run(server, typed["id"], "echo $((6 * 7))", "42")
    assert (server.home / "ran").read_text() == f"{typed['pid']}\n"
    assert server.session(restarted["id"])["pid"] != restarted["pid"]


def test_the_end_of_a_line_is_not_run_when_its_start_has_gone_with_a_frozen_host(server):
    interrupted, other = server.open_shell()["id"], server.open_shell()["id"]
    with Tab(server) as tab, Tab(server) as other_tab:
        tab.attach(interrupted)
        other_tab.attach(other)
        server.host.suspend()
        tab.type(b"echo never run: ")
        wait_until(lambda: "terminals" in server.notices())
        tab.type(b"and not ")
        other_tab.type(b"echo $((6 * 7))\r")
        assert "was not sent" in tab.wait_for("error")["message"]
        tab.type(b"touch ~/ran\r")
        assert "was not sent" in tab.wait_for("error")["message"]
    server.wait_for_text(other, "42")
    run(server, interrupted, "echo $((6 * 7))", "42")
    assert not (server.home / "ran").exists()


def test_stop_refuses_when_a_frozen_host_has_no_successor(stopped_server, installation):
    server, main = stopped_server.start(), installation / "host" / "__main__.py"
    session = server.open_shell()
    moved = main.rename(main.with_suffix(".moved"))
    server.host.suspend()
    assert "alone keeps your programs alive" in server.run("stop").stderr
    moved.rename(main)
    wait_until(lambda: server.api.get("/healthz").status_code == 200)
    run(server, session["id"], "echo pid $$", f"pid {session['pid']}")


def test_a_server_that_stops_beside_a_frozen_host_first_replaces_it(server):
    session, host = server.open_shell(), server.host
    host.suspend()
    server.stop()
    assert (is_alive(host), is_alive(psutil.Process(session["pid"]))) == (False, True)


def test_a_host_that_pauses_briefly_is_kept(server):
    id, host = server.open_shell()["id"], server.host
    host.suspend()
    wait_until(lambda: "terminals" in server.notices())
    host.resume()
    run(server, id, "echo $((6 * 7))", "42")
    assert (server.host, server.notices()) == (host, {})


def test_a_call_that_failed_is_not_carried_out_when_a_frozen_host_thaws(stopped_server, installation):
    """A server can't replace a host of which it has no copies. This one is made to wait as such a server does."""
    hosts = installation / "sessions" / "hosts.py"
    hosts.write_text(hosts.read_text() + "FATAL_PINGS = 1000\n")
    server = stopped_server.start()
    session, host = server.open_shell(), server.host
    path = f"/api/sessions/{session['id']}"
    host.suspend()

    with ThreadPoolExecutor(4) as pool, Tab(server) as tab:
        tab.send("attach", channel=1, session=session["id"])
        calls = [
            pool.submit(server.api.post, f"{path}/input", json={"data": "touch ~/ran\r"}),
            pool.submit(server.api.post, f"{path}/restart"),
            pool.submit(server.api.post, "/api/sessions", json={"agent": "shell", "cwd": "~"}),
        ]
        wait_until(lambda: "terminals" in server.notices())
        tab.type(b"touch ~/ran\r")
        calls.append(pool.submit(server.api.delete, path))
        assert [call.result().status_code for call in calls] == [503] * 4
        assert "was not sent" in tab.wait_for("error")["message"]
    host.resume()

    wait_until(lambda: not server.notices())
    run(server, session["id"], "echo pid $$", f"pid {session['pid']}")
    assert not (server.home / "ran").exists()
    assert [each.pid for each in host.children()] == [session["pid"]]
    assert list(server.nodes()) == [session["id"]]


def test_a_server_that_finds_the_host_stopped_wakes_it(server):
    session = server.open_shell()
    server.stop()
    server.host.suspend()
    assert any("problem terminals" in line and "not answering" in line for line in server.doctor())
    server.start()
    run(server, session["id"], "echo pid $$", f"pid {session['pid']}")


@pytest.mark.parametrize("state", ["stopped", "hung", "adopted"])
def test_stopping_everything_ends_a_frozen_host_and_its_programs(stopped_server, installation, state):
    with (installation / "host" / "service.py").open("a") as source:
        source.write("import signal, time\nsignal.signal(signal.SIGUSR1, lambda *_: time.sleep(600))\n")
    server = stopped_server.start()
    install_script(server, "claude", "trap '' HUP\necho up\nexec sleep 600\n")
    session = server.open("claude")
    server.wait_for_text(session["id"], "up")
    processes = [server.host, psutil.Process(session["pid"])]
    if state == "adopted":
        kill_host(server)
        server.screen(session["id"])
        processes.append(server.host)
    server.stop()
    server.host.send_signal(signal.SIGSTOP if state == "stopped" else signal.SIGUSR1)

    assert "Every terminal has been ended" in server.run("stop", "--all").stdout

    assert not any(map(is_alive, processes))


def test_a_deleted_sessions_screen_is_deleted_while_the_host_is_frozen(server):
    id = server.open_shell()["id"]
    server.api.delete(f"/api/sessions/{id}").raise_for_status()
    assert (server.data / "screens" / id).exists()
    server.host.suspend()
    server.api.delete(f"/api/canvas/closed/{id}").raise_for_status()
    wait_until(lambda: not (server.data / "screens" / id).exists())
    assert server.host.status() == psutil.STATUS_STOPPED
    server.host.resume()
