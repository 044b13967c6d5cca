"""A shell's status through the real server: what it runs, how that ended, its folder, and its failures."""

import re
import shutil
import time

import pytest

from termyard.features.shells.tracker import LONG_COMMAND
from tests.support.agent import Agent
from tests.support.alert_receiver import AlertReceiver
from tests.support.wait import wait_until

# `hold CODE` runs until it reads a line, and then exits with that code. It exits with 1 on Ctrl+C, as npm does.
HOLD = "#!/bin/sh\ntrap 'exit 1' INT\necho holding\nread line\nexit $1\n"
CONFIG = "".join(
    f'[agents.my-{name}]\nbase = "shell"\ncommand = "{name}"\nargs = ["-l"]\n'
    for name in ("bash", "zsh", "fish", "dash")
)
REPORT = r"printf '\033]7501;state=%s\007'"


class Shell:
    def __init__(self, server, name="bash"):
        self.server = server
        server.install("hold", HOLD)
        # Otherwise fish reads every manual page in the background.
        (server.home / ".local/share/fish/generated_completions").mkdir(parents=True, exist_ok=True)
        (server.home / ".zshrc").write_text("PATH=~/bin:$PATH")
        (server.home / ".profile").write_text("PATH=~/bin:$PATH")
        server.configure(CONFIG)
        self.id = server.open(f"my-{name}")["id"]
        wait_until(lambda: re.search(r"[$#%>]$", server.screen(self.id).strip()))

    @property
    def session(self):
        return self.server.session(self.id)

    @property
    def status(self):
        status = self.session["status"]
        return status["state"], status["unread"]

    def wait(self, condition):
        def explain():
            return f"{self.session['shell']}\n{self.session['status']}\n{self.server.screen(self.id)}"

        return wait_until(lambda: (shell := self.session["shell"]) and condition(shell), explain=explain)

    def wait_for_prompt(self):
        self.wait(lambda shell: not shell["running"])

    def start(self, line, shown=None):
        held = self.server.screen(self.id, scrollback=True).count("holding")
        self.server.type(self.id, f"{line}\r")
        self.wait(lambda shell: shell["running"] and shell["running"]["text"] == (shown or line))
        wait_until(lambda: self.server.screen(self.id, scrollback=True).count("holding") > held)

    def end(self, keys="\r"):
        """Types keys that end a command, and returns its text, its exit code and whether it was interrupted."""
        before = self.session["shell"]["last"]
        self.server.type(self.id, keys)
        last = self.wait(lambda shell: shell["last"] != before and shell["last"])
        return last["text"], last["exit_code"], last["is_interrupted"]

    def mark_seen(self):
        self.server.api.post(f"/api/sessions/{self.id}/seen").raise_for_status()


def wait_until_long():
    """Waits until the commands that are running count as long."""
    deadline = time.monotonic() + LONG_COMMAND.total_seconds()
    wait_until(lambda: time.monotonic() > deadline)


@pytest.fixture
def server(shared_server):
    yield shared_server
    shared_server.clear_canvas()


@pytest.mark.parametrize("name", ["bash", *(pytest.param(each, marks=pytest.mark.slow) for each in ("zsh", "fish"))])
def test_a_shell_shows_its_command_its_exit_code_and_its_folder(server, name):
    shell = Shell(server, name)
    shell.start("hold 3")
    assert shell.status == ("unknown", False)
    assert shell.end() == ("hold 3", 3, False)
    assert shell.status == ("unknown", False)

    for key in "\x03\x1a":
        shell.start("hold 0")
        assert shell.end(key)[::2] == ("hold 0", True)

    shell.start(f"cd {server.bin}; hold 0")
    wait_until(lambda: shell.session["folder"] == str(server.bin))
    assert shell.session["cwd"] == str(server.home)


def test_a_folder_keeps_the_spelling_of_its_symlink(server):
    (server.bin / "inner").mkdir()
    (link := server.home / "link").symlink_to(server.bin)
    id = server.open("shell", cwd=str(link))["id"]
    server.type(id, "cd inner\r")
    wait_until(lambda: server.session(id)["folder"] == str(link / "inner"))


def test_a_report_that_is_typed_at_the_prompt_is_the_shells_own_and_stays(server):
    shell = Shell(server)
    for state in ["working", "blocked"] * 5:
        shell.end(f"{REPORT} {state}\r")
    server.install("agent", f"#!/bin/sh\n{REPORT} working\nhold 0\n")
    shell.start("agent")
    server.wait_for_state(shell.id, "working")
    timeline = server.api.get(f"/api/sessions/{shell.id}/timeline").json()["timeline"]
    assert "unknown" not in [each["state"] for each in timeline[1:]]


def test_any_other_shell_shows_the_program_without_its_arguments(server):
    shell = Shell(server, "dash")
    shell.start("cd bin; hold 3 secret", shown="hold")
    wait_until(lambda: shell.session["folder"] == str(server.bin))
    assert shell.end() == ("hold", None, False)


@pytest.mark.slow
@pytest.mark.parametrize("line", ["bash --norc", "exec $SHELL -l"])
def test_a_shell_inside_a_shell_shows_its_program_and_its_folder(server, line):
    shell = Shell(server)
    server.type(shell.id, f"{line}\rcd bin\r")
    wait_until(lambda: shell.session["folder"] == str(server.bin))
    shell.wait_for_prompt()
    shell.start("true | (hold 3 </dev/tty; true)", shown="hold")
    assert shell.end() == ("hold", None, False)


@pytest.mark.slow
def test_a_job_of_the_start_up_files_is_no_command_that_has_failed(server):
    server.install("hold", HOLD)
    server.configure(CONFIG)
    (server.home / ".zshrc").write_text("PS1='ready> '; ~/bin/hold 1")
    id = server.open("my-zsh")["id"]
    wait_until(lambda: server.session(id)["shell"]["running"])
    server.type(id, "\r")
    server.wait_for_text(id, "ready>")
    assert server.session(id)["shell"]["running"] is None
    assert (server.session(id)["shell"]["last"] or {}).get("exit_code") is None


@pytest.mark.slow
def test_a_shell_that_runs_a_script_claims_no_prompt(server):
    server.configure('[agents.script]\nbase = "shell"\ncommand = "bash"\nargs = ["-c", "cat; true"]\n')
    id = server.open("script")["id"]
    wait_until(lambda: server.session(id)["shell"] is None)


@pytest.mark.slow
def test_the_marks_of_a_remote_shell_count_inside_the_command_that_reaches_it(server):
    shell = Shell(server)
    mark = r"printf '\033]133;%s\007'"
    steps = f"{mark} A 'C;cmdline_url=make%20all'; hold 0; {mark} 'D;2' A; read line; exit 255"
    server.install("remote", f"#!/bin/sh\n{steps}\n")
    shell.start("remote", shown="make all")
    assert shell.end() == ("make all", 2, False)
    assert shell.session["shell"]["running"]["text"] == "remote"
    assert shell.end() == ("remote", 255, False)


@pytest.mark.slow
def test_an_rc_file_that_becomes_tmux_passes_nothing_on_and_claims_no_prompt(stopped_server):
    server = stopped_server.start()
    # The tmux server ends with its client, and has a socket of its own.
    tmux = "exec tmux -S ~/tmux.sock new 'env > ~/env; echo inside; cat' \\; set destroy-unattached on"
    (server.home / ".bash_profile").write_text(tmux)
    id = server.open("shell")["id"]
    server.wait_for_text(id, "inside")
    assert "start.bash" not in (server.home / "env").read_text()
    wait_until(lambda: server.session(id)["shell"] is None)


@pytest.mark.slow
def test_only_a_long_command_that_fails_by_itself_is_unread_and_alerts(server):
    failing, typed_ahead, passing, interrupted, suspended = shells = [Shell(server) for _ in range(5)]
    for shell in shells:
        shell.start("hold 0" if shell is passing else "hold 2 -pHunter2")
    wait_until_long()
    with AlertReceiver() as ntfy:
        server.api.put("/api/alerts/webhook", json={"url": ntfy.url}).raise_for_status()
        for shell, keys in ((passing, "\r"), (interrupted, "\x03"), (suspended, "\x1a")):
            shell.end(keys)
            assert shell.status == ("unknown", False)
        failing.end()
        post = ntfy.wait_for(1)
        server.api.delete("/api/alerts/webhook").raise_for_status()

    assert failing.status == ("error", True)
    assert failing.session["status"]["reason"] == "Exit code 2: hold 2 -pHunter2"
    assert [each["id"] for each in server.api.get("/api/inbox").json()["sessions"]] == [failing.id]
    assert post.title.endswith("has failed")
    assert "Hunter2" not in f"{post.headers}{post.body}{server.output}"
    assert server.api.post(f"/api/sessions/{failing.id}/follow-ups", json={"text": "ls"}).status_code == 409

    failing.mark_seen()
    assert failing.status == ("error", False)
    failing.start("hold 0")
    assert failing.status == ("unknown", False)

    server.type(typed_ahead.id, "\r")
    typed_ahead.start("hold 0")
    assert typed_ahead.status == ("error", True)
    agent = Agent.open(server, "shell")
    server.link_nodes(agent.id, typed_ahead.id)
    assert agent.call("session.wait", ids=[typed_ahead.id], timeout=1)["timed_out"]
    typed_ahead.mark_seen()
    assert typed_ahead.status == ("unknown", False)


@pytest.mark.slow
def test_an_agent_in_a_shell_keeps_the_status_until_it_has_gone(server):
    server.install("agent", f"#!/bin/sh\n{REPORT} $1\nhold 1\n")
    finished, crashed, suspended = Shell(server), Shell(server), Shell(server)
    for shell, state in ((finished, "done"), (crashed, "working"), (suspended, "working")):
        shell.start(f"agent {state}")
        server.wait_for_state(shell.id, state)
    suspended.end("\x1a")
    suspended.start("hold 2")
    wait_until_long()
    for shell in (finished, crashed, suspended):
        shell.end()
    assert [each.status for each in (finished, crashed, suspended)] == [
        ("done", True),
        ("error", True),
        ("working", False),
    ]

    finished.mark_seen()
    finished.start("hold 0")
    server.wait_for_state(finished.id, "unknown")


@pytest.mark.slow
def test_commands_survive_a_restart_of_the_server(stopped_server):
    server = stopped_server.start()
    ending, running, unmarked = Shell(server), Shell(server), Shell(server, "dash")
    until_told = "echo hold''ing; until [ -e go ]; do sleep 0.1; done"
    ending.start(f"{until_told}; cd bin; touch gone; false")
    running.start("hold 4")
    unmarked.start("hold 0", shown="hold")
    wait_until_long()
    server.kill()
    (server.home / "go").touch()
    wait_until((server.bin / "gone").exists)
    shutil.rmtree(server.data / "sessions" / running.id / "shell")
    server.start()

    assert server.wait_for_state(ending.id, "error")["status"]["unread"]
    wait_until(lambda: ending.session["folder"] == str(server.bin))
    assert running.end() == ("hold 4", 4, False)
    assert unmarked.end() == ("hold", None, False)

    ending.mark_seen()
    server.stop()
    server.start()
    assert ending.status == ("error", False)
    server.api.post(f"/api/sessions/{running.id}/restart", json={}).raise_for_status()
    running.wait(lambda shell: shell == {"running": None, "last": None})
    assert running.end("false\r") == ("false", 1, False)
