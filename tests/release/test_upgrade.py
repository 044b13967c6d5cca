"""Terminals that a release has started go on running when the working tree is installed over it."""

import json
from contextlib import closing

import httpx
import psutil
import pytest

from tests.release.compare import answer_breaks
from tests.release.installation import Installation
from tests.release.releases import RELEASES, assert_no_breaks
from tests.support.fake_claude import FakeClaude
from tests.support.fakes import run_python
from tests.support.server import Server, is_alive
from tests.support.sign_in import Browser
from tests.support.tab import Tab
from tests.support.wait import wait_until

FULL_SCREEN = r"""
import os, signal, tty
tty.setraw(0)
def show(row, text):
    os.write(1, f"\x1b[{row};5H\x1b[1;32m{text}\x1b[m".encode())
signal.signal(signal.SIGWINCH, lambda *_: show(7, "{} by {}".format(*os.get_terminal_size())))
os.write(1, b"\x1b[?1049h")
show(3, "Full screen")
while keys := os.read(0, 100):
    show(5, f"Got {keys.decode()}")
"""


@pytest.fixture
def installation(tmp_path):
    return Installation(tmp_path / "venv")


@pytest.fixture(params=RELEASES)
def server(request, installation, tmp_path):
    installation.install_release(RELEASES[request.param])
    with closing(Server(tmp_path, installation.command)) as server:
        server.token = None
        yield server.start()


def test_a_clone_without_the_release_is_told_what_to_do(installation):
    with pytest.raises(AssertionError, match="git fetch --unshallow"):
        installation.install_release("0" * 40)


def test_terminals_survive_the_upgrade(server, installation):
    shell = server.open_shell()["id"]
    server.type(shell, "kept=42; seq 1001 1100; echo rea''dy\r")
    server.wait_for_text(shell, "ready\n$")
    full_screen = run_python(server, FULL_SCREEN)
    server.wait_for_text(full_screen, "Full screen")
    asking, working = FakeClaude.open(server, title="Asking"), FakeClaude.open(server, title="Working")
    working.fire("UserPromptSubmit")
    asking.report("state=working")
    asking.wait_for_state("working")
    held_hook = asking.begin_hook("PermissionRequest", tool_name="Bash", tool_input={"command": "make"})
    request = asking.wait_for_state("blocked")["status"]["request"]
    token = (server.data / "token").read_text().strip()
    cookies = httpx.post(f"{server.url}/login", data={"token": token}, trust_env=False).cookies

    sessions = {id: server.session(id) for id in (shell, full_screen, asking.id, working.id)}
    screens = {id: server.screen(id, scrollback=True) for id in sessions}
    processes = [psutil.Process(each["pid"]) for each in sessions.values()]
    old_host = server.host
    assert installation.runs(psutil.Process(server.process.pid))
    assert installation.runs(old_host)

    # In the manual's order, in which the new command stops the old server.
    installation.install_working_tree()
    stop = server.run("stop")
    assert (stop.returncode, server.process.wait(30)) == (0, 0), stop.stderr
    working.fire("Stop", last_assistant_message="Finished during the upgrade.")
    server.start()

    assert is_alive(old_host)
    assert server.host != old_host
    assert [psutil.Process(server.session(id)["pid"]) for id in sessions] == processes
    assert {id: server.screen(id, scrollback=True) for id in sessions} == screens
    for id in (shell, full_screen, asking.id):
        assert_no_breaks(answer_breaks(sessions[id], server.session(id), "session"))
    check_sign_in(server, cookies, token)

    check_hooks(asking, request, held_hook, working)
    check_prompt(server, working)
    check_shell(server, shell)
    check_full_screen(server, full_screen)
    check_new_session(server)
    check_old_host_runs_out(server, old_host, shell, set(sessions) - {shell})


def check_sign_in(server, cookies, token):
    """The old cookie grants no access, and the browser's new sign-in replaces the old one."""
    with Browser(server, cookies=cookies) as browser:
        assert not browser.is_signed_in()
        browser.submit(token=token)
        assert [each["is_caller"] for each in browser.get("/api/devices").json()["devices"]] == [True]


def check_hooks(asking, request, held_hook, working):
    """One hook has waited through the upgrade, one found no server, and one comes afterwards."""
    asking.post("answer", request=request["id"], decision="allow").raise_for_status()
    assert json.loads(held_hook())["hookSpecificOutput"]["decision"] == {"behavior": "allow"}
    assert working.wait_for_state("done")["last_message"] == "Finished during the upgrade."
    working.fire("UserPromptSubmit")
    assert working.wait_for_state("working")["status"]["source"] == "hook"


def check_prompt(server, agent):
    """The old host reports no styles, and only its style tells a suggestion from a draft."""
    agent.fire("Stop")
    agent.wait_for_state("done")
    agent.show_box().print("\x1b[2;3H\x1b[2mrun the tests\x1b[m\x1b[2;3H")
    server.wait_for_text(agent.id, "run the tests")
    assert agent.post("prompt", text="Go on").json().get("delivery") == "confirmed"


def check_shell(server, id):
    server.type(id, "cd bin; head -1\r")  # The old host passes no marks on, so the foreground process must tell.
    wait_until(lambda: ((server.session(id)["shell"] or {}).get("running") or {}).get("text") == "head")
    wait_until(lambda: server.session(id)["folder"] == str(server.bin))
    server.type(id, "\r")
    wait_until(lambda: server.session(id)["shell"]["running"] is None)
    server.type(id, """"$TERMYARD_CTL" status.report '{"state": "waiting", "message": "'$kept'"}'\r""")
    assert server.wait_for_state(id, "waiting")["status"]["reason"] == "42"


def check_full_screen(server, id):
    with Tab(server) as tab:
        tab.attach(id)
        assert b"\x1b[?1049h" in tab.wait_for_output(b"Full screen")
        tab.type(b"x")
        tab.wait_for_output(b"Got x")
        tab.send("resize", channel=1, cols=70, rows=20)
        server.wait_for_text(id, "70 by 20")


def check_new_session(server):
    agent = FakeClaude.open(server)
    agent.turn()
    process = psutil.Process(agent.wait_for_state("done")["pid"])
    assert process.parent() == server.host
    server.api.delete(f"/api/sessions/{agent.id}").raise_for_status()
    wait_until(lambda: not is_alive(process))


def check_old_host_runs_out(server, old_host, shell, others):
    server.kill()
    server.start()
    assert any("earlier version" in line for line in server.doctor())

    with Tab(server) as tab:
        tab.attach(shell)
        pid = server.api.post(f"/api/sessions/{shell}/restart").raise_for_status().json()["pid"]
        tab.type(b"echo moved-$((6 * 7))\r")
        tab.wait_for_output(b"moved-42")
    assert psutil.Process(pid).parent() == server.host
    assert "1001\n1002\n" in server.screen(shell, scrollback=True)

    for id in others:
        assert is_alive(old_host)
        server.api.delete(f"/api/sessions/{id}").raise_for_status()
    wait_until(lambda: not is_alive(old_host) and not list(server.data.glob("old-host.*")))


@pytest.mark.parametrize("end", ["crash", "stop --all"])
def test_the_terminals_of_an_old_host_that_ends_can_be_resumed(server, installation, end):
    old, old_host = server.open_shell()["id"], server.host
    installation.install_working_tree()
    server.stop()
    new = server.start().open_shell()["id"]

    if end == "crash":
        old_host.kill()
    else:
        assert server.run("stop", "--all").returncode == 0
        assert not is_alive(old_host)
        server.start()

    assert server.wait_for_state(old, "exited")["stall"] == "lost"
    assert server.session(new)["lost"] == (end != "crash")
    server.api.post("/api/resume-all").raise_for_status()
    for id in (old, new):
        server.type(id, "echo $((6 * 7))\r")
        server.wait_for_text(id, "42")
