"""How programs start and end."""

import signal
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from tests.support.fakes import install_recorder, install_script
from tests.support.server import is_alive
from tests.support.wait import wait_until

SIGNAL_IGNORING_TREE = """
trap '' HUP TERM
set -m
sleep 600 &
(sleep 600 &)
setsid sleep 600 &
sleep 600 & kill -STOP $!
echo all started
sleep 600
"""


def processes_of(id):
    marked = psutil.process_iter(["environ"])
    return [each for each in marked if (each.info["environ"] or {}).get("TERMYARD_SESSION_ID") == id and is_alive(each)]


def test_closing_ends_the_whole_tree_though_it_ignores_hang_up(server):
    install_script(server, "claude", SIGNAL_IGNORING_TREE)
    id = server.open("claude")["id"]
    wait_until(lambda: len(processes_of(id)) == 6)
    server.wait_for_text(id, "all started")

    server.api.delete(f"/api/sessions/{id}").raise_for_status()

    assert processes_of(id) == []


def test_closing_spares_a_detached_daemon(server):
    id = server.open_shell()["id"]
    server.type(id, "setsid --fork sleep 600 <&- >&- 2>&-\r")
    (daemon,) = wait_until(lambda: [each for each in processes_of(id) if each.cmdline() == ["sleep", "600"]])
    try:
        server.api.delete(f"/api/sessions/{id}").raise_for_status()
        assert processes_of(id) == [daemon]
    finally:
        daemon.kill()


def test_closing_spares_another_terminals_program_that_prints_to_this_one(server):
    closed, other = server.open_shell(), server.open_shell()["id"]
    server.type(other, f"sleep 600 > /proc/{closed['pid']}/fd/1\r")
    (writer,) = wait_until(lambda: [each for each in processes_of(other) if each.cmdline() == ["sleep", "600"]])
    server.api.delete(f"/api/sessions/{closed['id']}").raise_for_status()
    assert writer in processes_of(other)


def test_an_exit_shows_though_a_child_holds_the_terminal_and_closing_ends_that_child(server):
    install_script(server, "claude", "trap '' HUP\nsleep 600 &\necho last words\nexit 3\n")
    id = server.open("claude")["id"]

    assert server.wait_for_state(id, "exited")["exit_code"] == 3
    assert server.screen(id) == "last words"
    assert server.api.post(f"/api/sessions/{id}/input", json={"data": "x"}).status_code == 409
    assert len(processes_of(id)) == 1
    server.api.delete(f"/api/sessions/{id}").raise_for_status()
    assert processes_of(id) == []


def test_a_killed_program_has_the_exit_code_that_a_shell_would_give(server):
    session = server.open_shell()
    psutil.Process(session["pid"]).kill()
    assert server.wait_for_state(session["id"], "exited")["exit_code"] == 128 + signal.SIGKILL


@pytest.mark.slow
def test_200_opens_and_closes_leave_nothing_behind(server):
    install_script(server, "claude", "(trap '' HUP; exec sleep 600) &\necho up\nexec cat\n")
    main, host = psutil.Process(server.process.pid), server.host

    def cycle(number):
        id = server.open("shell" if number % 10 else "claude")["id"]
        if number % 10 == 0:
            server.wait_for_text(id, "up")
        server.api.delete(f"/api/sessions/{id}").raise_for_status()
        return id

    def descriptors():
        return [process.num_fds() - len(process.net_connections("tcp")) for process in (main, host)]

    cycle(0)
    before = descriptors()
    with ThreadPoolExecutor(8) as pool:
        ids = set(pool.map(cycle, range(200)))

    wait_until(lambda: descriptors() == before, explain=lambda: (before, descriptors()))
    assert host.children() == []
    environments = (each.info["environ"] or {} for each in psutil.process_iter(["environ"]))
    assert ids.isdisjoint(env.get("TERMYARD_SESSION_ID") for env in environments)
    assert list((server.data / "sessions").iterdir()) == []


def test_a_program_has_its_terminal_and_default_signals_whatever_the_server_inherited(stopped_server):
    def ignore_signals():
        for number in (signal.SIGINT, signal.SIGHUP, signal.SIGQUIT, signal.SIGCHLD):
            signal.signal(number, signal.SIG_IGN)

    server = stopped_server
    script = "trap 'stty size </dev/tty' WINCH\nstty size </dev/tty\nwhile :; do sleep 0.05; done\n"
    install_script(server, "claude", script)
    server.start(preexec_fn=ignore_signals)
    id = server.open("claude", cols=81, rows=21)["id"]
    server.wait_for_text(id, "21 81")

    server.api.post(f"/api/sessions/{id}/resize", json={"cols": 70, "rows": 15}).raise_for_status()
    server.wait_for_text(id, "15 70")
    server.type(id, "\x03")

    assert server.wait_for_state(id, "exited")["exit_code"] == 128 + signal.SIGINT


@pytest.mark.cold_start
def test_a_program_inherits_no_descriptor_but_its_terminal(server):
    install_recorder(server)
    server.open_shell()
    session = server.open("claude")
    server.wait_for_text(session["id"], "fake agent ready")
    assert psutil.Process(session["pid"]).num_fds() == 3


def test_a_restart_that_fails_shows_the_old_program_as_exited(server):
    install_recorder(server)
    id = server.open("claude")["id"]
    server.wait_for_text(id, "fake agent ready")
    server.install("claude", "#!/no/such/interpreter\n")

    assert "interpreter" in server.api.post(f"/api/sessions/{id}/restart").json()["error"]["message"]
    assert server.wait_for_state(id, "exited")["exit_code"] == 128 + signal.SIGHUP


def test_a_resize_during_a_restart_reaches_the_new_program(server):
    script = "trap 'touch ~/ending' HUP\ntrap 'stty size' WINCH\nstty size\nwhile :; do sleep 0.05; done\n"
    install_script(server, "claude", script)
    id = server.open("claude")["id"]
    server.wait_for_text(id, "30 100")
    with ThreadPoolExecutor(1) as pool:
        pool.submit(server.api.post, f"/api/sessions/{id}/restart")
        wait_until((server.home / "ending").exists)
        server.api.post(f"/api/sessions/{id}/resize", json={"cols": 60, "rows": 20}).raise_for_status()
    server.wait_for_text(id, "20 60")


def test_a_program_that_outlives_both_its_host_and_the_server_is_ended(server):
    install_script(server, "claude", "trap '' HUP\necho up\nsleep 600\n")
    id = server.open("claude")["id"]
    server.wait_for_text(id, "up")
    server.reboot()
    wait_until(lambda: processes_of(id) == [])
