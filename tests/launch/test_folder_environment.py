"""An agent gets the environment that the user's shell has in its folder. These run real shells, direnv and tmux."""

import asyncio
import json
import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from termyard.launch import environment, shell_reader
from termyard.launch.environment import LoginShell
from termyard.model.errors import Unavailable
from tests.support.fake_claude import FakeClaude, install_fake_claude
from tests.support.fakes import install_recorder, recorded_launch
from tests.support.server import is_alive
from tests.support.wait import wait_until

pytestmark = pytest.mark.slow

RC_FILES = {"bash": ".bashrc", "zsh": ".zshrc", "fish": ".config/fish/config.fish"}
DIRENV = {"bash": 'eval "$(direnv hook bash)"', "zsh": 'eval "$(direnv hook zsh)"', "fish": "direnv hook fish | source"}
each_shell = pytest.mark.parametrize("shell", RC_FILES)


class User:
    """A home folder with a project in it."""

    def __init__(self, home, env):
        self.home, self.env, self.project = home, env, home / "my project"
        self.project.mkdir(parents=True)
        self.write(".bash_profile", "PS1='$ '; PATH=~/bin:/usr/bin:/bin; . ~/.bashrc")
        self.write(".zshenv", "skip_global_compinit=1")

    def write(self, name, text):
        (path := self.home / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{text}\n")

    def use(self, shell, rc):
        self.env["SHELL"] = shutil.which(shell)
        self.write(RC_FILES[shell], rc)

    def run(self, *argv):
        return subprocess.run(argv, env=self.env, cwd=self.project, check=True, capture_output=True, text=True).stdout

    def allow(self, envrc):
        self.write(self.project / ".envrc", envrc)
        self.run("direnv", "allow")

    def files(self):
        return {path: path.read_bytes() for path in self.home.rglob("*") if path.is_file()}


@pytest.fixture
def user(tmp_path):
    return User(tmp_path / "home", {"HOME": str(tmp_path / "home"), "PATH": "/usr/bin:/bin"})


@pytest.fixture
def read(user, monkeypatch):
    """Returns a function that gives a folder's environment. All its calls share one cache."""
    shells = []

    async def in_folder(folder):
        if not shells:
            with monkeypatch.context() as patch:
                patch.setattr(os, "environ", user.env)
                shells.append(LoginShell())
        return await shells[0].in_folder(folder or user.project)

    # After a browser test, Playwright's event loop holds this thread.
    with ThreadPoolExecutor(1) as thread:
        runner = asyncio.Runner()
        yield lambda folder=None: thread.submit(runner.run, in_folder(folder)).result()
        for shell in shells:  # asyncio can hang if all its tasks are cancelled while one starts a process.
            thread.submit(runner.run, shell.close()).result()
        thread.submit(runner.close).result()


@pytest.fixture
def server_user(stopped_server):
    user = User(stopped_server.home, stopped_server.env)
    user.use("bash", DIRENV["bash"])
    install_recorder(stopped_server)
    return user


@each_shell
def test_direnv_is_followed_through_allow_edit_and_deny(user, read, shell):
    user.use(shell, DIRENV[shell])
    user.write(user.project / ".envrc", "touch ~/ran; export STAGE=one; dotenv_if_exists more.env")
    assert "STAGE" not in read()
    assert not (user.home / "ran").exists()

    user.run("direnv", "allow")
    assert read()["STAGE"] == "one"
    user.write(user.project / "more.env", "MORE=1")
    assert read()["MORE"] == "1"
    user.write(user.project / ".envrc", "export STAGE=two")
    os.utime(user.project / ".envrc", (1, 1))
    assert "STAGE" not in read()
    user.run("direnv", "allow")
    (inner := user.project / "src").mkdir()
    assert (read()["STAGE"], read(inner)["STAGE"], read(user.home).get("STAGE")) == ("two", "two", None)
    user.run("direnv", "deny")
    assert "STAGE" not in read()


CD_HOOKS = [
    ("bash", 'pick() { cd "$@" && [ -f .nvmrc ] && export NODE=$(cat .nvmrc); }; alias cd=pick'),
    ("bash", "set -u; PROMPT_COMMAND=(true '[ -f .nvmrc ] && export NODE=$(cat .nvmrc)')"),
    ("zsh", "pick() { [ -f .nvmrc ] && read NODE <.nvmrc && export NODE }; chpwd_functions+=(pick)"),
    ("fish", "function pick --on-variable PWD; test -f .nvmrc; and set -gx NODE (cat .nvmrc); end"),
]


@pytest.mark.parametrize(("shell", "rc"), CD_HOOKS)
def test_a_version_managers_hook_runs(user, read, shell, rc):
    user.use(shell, rc)
    for version in ("18", "20"):
        user.write(user.project / ".nvmrc", version)
        assert read()["NODE"] == version


@each_shell
def test_it_is_cached_until_an_rc_file_or_what_that_reads_changes(user, read, shell):
    parts = "set parts ~/parts" if shell == "fish" else "parts=~/parts"
    rc = f'echo >>~/starts\n{parts}\nsource "$parts/secrets"'
    user.write("parts/secrets", "export KEY=old")
    user.use(shell, rc)
    assert read()["KEY"] == "old"
    read()  # At its first start, fish writes a file that it also reads.
    starts = (user.home / "starts").read_text()
    read()
    assert (user.home / "starts").read_text() == starts

    user.write("parts/secrets", "export KEY=new")
    assert read()["KEY"] == "new"
    user.use(shell, f"{rc}\nexport ADDED=1")
    assert read()["ADDED"] == "1"


TMUX_LINES = [
    ("bash", '[ -n "$TMUX" ] || exec tmux'),
    ("bash", '[ -n "$TMUX" ] || { /usr/bin/tmux new -d -s main; /usr/bin/tmux attach; }'),
    ("zsh", "[[ $TERM == screen* ]] || { tmux new -d -s main; tmux attach; exit }"),
    ("fish", "status is-interactive; and not set -q TMUX; and exec tmux new -A -s main"),
]


@pytest.mark.parametrize(("shell", "line"), TMUX_LINES)
def test_an_rc_file_that_starts_tmux_is_read_whole_and_starts_none(user, read, shell, line):
    user.env["TMUX_TMPDIR"] = str(user.home)
    user.write(".tmux.conf", f"run-shell 'touch {user.home}/tmux-started'")
    user.use(shell, f"export ABOVE=1\n{line}\nexport BELOW=1\n{DIRENV[shell]}")
    user.allow("export STAGE=one")

    env = read()

    assert (env["ABOVE"], env["BELOW"], env["STAGE"]) == ("1", "1", "one")
    assert (env["TERM"], env["TMUX_TMPDIR"]) == ("xterm-256color", str(user.home))
    assert not env.keys() & {"TMUX", "STY", "ZELLIJ", "SCREENDIR"}
    assert list(user.home.glob("tmux-*")) == []


SHELL_LINES = [
    ("zsh", "exec zsh -l"),
    ("zsh", "[ -t 1 ] && zsh"),
    ("fish", "[[ -z $BASH_EXECUTION_STRING && $SHLVL == 1 ]] && exec fish"),
]


@pytest.mark.parametrize(("shell", "line"), SHELL_LINES)
def test_a_shell_that_bash_starts_is_followed(user, read, shell, line):
    guard = "status is-interactive; or exit" if shell == "fish" else ""
    user.use(shell, f"{guard}\nexport INNER=1\n{DIRENV[shell]}")
    user.use("bash", f"export OUTER=1\nread -p 'Update? ' answer\n{line}")
    user.allow("export STAGE=one")

    assert {"OUTER": "1", "INNER": "1", "STAGE": "one"}.items() <= read().items()


TERMINAL_GUARDS = [
    ("bash", "tty -s || return"),
    ("bash", 'if [ ! -t 0 ]; then\n  return\nfi\n[ -n "$TMUX" ] || exec tmux'),
    ("zsh", "[[ -t 0 ]] || return"),
]


@pytest.mark.parametrize(("shell", "guard"), TERMINAL_GUARDS)
def test_an_rc_file_that_stops_without_a_terminal_is_read_whole(user, read, shell, guard):
    user.use(shell, f"{guard}\nsleep 600 &\nexport BELOW=1\n{QUESTIONS[shell]}\n{DIRENV[shell]}")
    user.write(user.project / ".env", "export UNASKED=1")
    user.allow("export STAGE=one")

    env = read()

    assert (env["BELOW"], env["STAGE"], env.get("UNASKED")) == ("1", "one", None)
    wait_until(lambda: not _running_in(user.home), explain=lambda: _running_in(user.home))


@pytest.mark.parametrize("line", ["read -p 'Passphrase: '", "exec zsh"])
def test_an_rc_file_that_waits_on_its_terminal_is_read_without_one(user, read, monkeypatch, line):
    monkeypatch.setattr(shell_reader, "TERMINAL_SECONDS", 0.5)
    user.use("zsh", "")
    user.use("bash", f"export ABOVE=1\n[ -t 0 ] || return\n{line}\nexport BELOW=1")
    assert read().keys() & {"ABOVE", "BELOW"} == {"ABOVE"}
    wait_until(lambda: not _running_in(user.home), explain=lambda: _running_in(user.home))


def test_a_launch_waits_for_slow_rc_files_but_only_once_for_those_that_hang(user, read, monkeypatch):
    monkeypatch.setattr(environment, "RC_WAIT_SECONDS", 0.01)
    user.use("bash", f"[[ $- == *i* ]] || return\nsleep 1\n{DIRENV['bash']}")
    user.allow("export STAGE=one")
    assert read()["STAGE"] == "one"

    monkeypatch.setattr(environment, "READ_SECONDS", 0.5)
    monkeypatch.setattr(environment, "RETRY_SECONDS", 0)
    user.use("bash", "[[ $- == *i* ]] || return\nsleep 600")
    assert "STAGE" not in read()
    monkeypatch.setattr(environment, "READ_SECONDS", 600)
    assert "STAGE" not in read()


TRACES = {
    "bash": "export HISTFILE=~/.history; PROMPT_COMMAND='builtin history -a; history -w'; trap 'history -a' DEBUG\n"
    "trap 'touch ~/exited' EXIT",
    "zsh": "export HISTFILE=~/.history; SAVEHIST=9; setopt inc_append_history; precmd() { fc -W 2>&- }\n"
    "zshexit() { touch ~/exited }",
    "fish": "export HISTFILE=$HOME/.history; function bye --on-event fish_exit; touch ~/exited; end",
}


@each_shell
def test_nothing_is_left_behind(user, read, shell):
    user.use(shell, "")
    user.run(shell, "-c", "true")  # At its first start, fish makes its own files.
    user.use(shell, f"sleep 600 &\n{TRACES[shell]}")
    user.write(".history", "ls")
    user.write(".bash_logout", "touch ~/exited")
    before = user.files()

    assert read()["HISTFILE"] == str(user.home / ".history")

    assert user.files() == before
    wait_until(lambda: not _running_in(user.home), explain=lambda: _running_in(user.home))


def _running_in(folder):
    processes = psutil.process_iter(["cwd"])
    return [each for each in processes if Path(each.info["cwd"] or "/").is_relative_to(folder) and is_alive(each)]


def test_an_ssh_agent_is_started_once(user, read):
    user.use("bash", '[ "$SSH_AUTH_SOCK" ] || eval "$(ssh-agent)"')
    pids = {int(read(folder)["SSH_AGENT_PID"]) for folder in (user.home, user.project)}
    for pid in pids:
        psutil.Process(pid).terminate()
    assert len(pids) == 1


QUESTIONS = {
    "bash": "ask() { [ -f .env ] || return; read -n 1 yes; [[ $yes == [nN] ]] || . ./.env; }; PROMPT_COMMAND=ask",
    "zsh": "chpwd() { read -k 1 yes; [[ $yes == [nN] ]] || . ./.env }",
}


@pytest.mark.parametrize("shell", QUESTIONS)
def test_a_hook_that_asks_before_running_a_folders_code_is_told_no(user, read, shell):
    user.use(shell, QUESTIONS[shell])
    user.write(user.project / ".env", "touch ~/ran")
    read()
    assert not (user.home / "ran").exists()


def test_a_folder_that_never_loads_is_refused_and_others_still_work(user, read, monkeypatch):
    user.use("bash", DIRENV["bash"])
    user.allow("sleep 600")
    read(user.home)
    with monkeypatch.context() as patch, pytest.raises(Unavailable, match="Open a shell there"):  # noqa: PT012
        patch.setattr(environment, "READ_SECONDS", 1)
        read()
    wait_until(lambda: not _running_in(user.home))
    user.allow("export STAGE=one")
    assert read()["STAGE"] == "one"


def test_the_folder_in_which_the_server_started_stays_out_of_others(user, read):
    user.use("bash", DIRENV["bash"])
    user.allow("export STAGE=one PORT=3000; PATH_add tools")
    user.env |= json.loads(user.run("direnv", "export", "json"))

    assert "STAGE" not in read(user.home)
    assert "tools" not in read(user.home)["PATH"]
    assert read()["PORT"] == "3000"


def test_launches_get_the_folders_executable_and_key_but_an_account_does_not(stopped_server, server_user):
    server, project = stopped_server, server_user.project
    (project / "tools").mkdir()
    shutil.copy(server.bin / "claude", project / "tools")
    server_user.allow("PATH_add tools; export STAGE=one ANTHROPIC_API_KEY=made-up")
    server.start()

    session = server.open("claude", cwd=str(project))
    assert session["api_key_variable"] == "ANTHROPIC_API_KEY"
    assert recorded_launch(server, session["id"])["env"]["STAGE"] == "one"
    assert str(project / "tools/claude") in psutil.Process(server.session(session["id"])["pid"]).cmdline()
    assert server.agents()["claude"]["executable"] == str(server.bin / "claude")

    account = server.api.post("/api/accounts", json={"agent": "claude", "label": "Work"}).json()["id"]
    other = server.open("claude", cwd=str(project), account=account)
    env = recorded_launch(server, other["id"])["env"]
    assert (other["api_key_variable"], env.get("ANTHROPIC_API_KEY"), env["STAGE"]) == (None, None, "one")

    server_user.allow("export STAGE=two")
    restarted = server.api.post(f"/api/sessions/{session['id']}/restart", json={}).raise_for_status().json()
    assert (recorded_launch(server, session["id"], 2)["env"]["STAGE"], restarted["api_key_variable"]) == ("two", None)


def test_a_folder_lists_the_agents_and_keys_that_only_it_has_and_runs_none_unasked(stopped_server, server_user):
    server, project = stopped_server, server_user.project
    (project / "tools").mkdir()
    server.install("codex", "#!/bin/sh\ntouch ~/ran; echo 'codex-cli 9.9.9'").rename(project / "tools/codex")
    server_user.allow("PATH_add tools; export ANTHROPIC_API_KEY=made-up")
    server.start()

    def agents_in(folder):
        found = server.api.get("/api/folders/agents", params={"path": folder}).raise_for_status().json()
        return {each["id"]: each for each in found["agents"]}

    agents = agents_in("~/my project")
    assert (agents["codex"]["availability"], agents["codex"]["executable"]) == ("available", f"{project}/tools/codex")
    assert agents["claude"]["api_key_variable"] == "ANTHROPIC_API_KEY"
    assert agents_in("~") == {}
    assert server.api.get("/api/folders/agents", params={"path": "~/gone"}).json()["error"]["code"] == "bad_folder"
    assert server.agents()["codex"]["availability"] == "missing"
    assert server.api.get("/api/agents/codex", params={"folder": str(project)}).json()["availability"] == "available"
    assert not (server.home / "ran").exists()

    server.api.post("/api/agents/refresh", json={"agent": "codex", "folder": str(project)}).raise_for_status()
    assert agents_in(str(project))["codex"]["version"] == "9.9.9"


def test_a_folders_config_folder_does_not_part_a_conversation_or_an_account_from_its_own(stopped_server, server_user):
    server, project = stopped_server, server_user.project
    install_fake_claude(server)
    id = server.start().open("claude", cwd=str(project))["id"]
    agent = FakeClaude(server, id)
    agent.turn()
    server_user.write("work/CLAUDE.md", "For this project only.")
    server_user.allow("export CLAUDE_CONFIG_DIR=~/work")

    def config_folder(id):
        FakeClaude(server, id)
        return psutil.Process(server.session(id)["pid"]).environ().get("CLAUDE_CONFIG_DIR")

    agent.post("restart").raise_for_status()
    assert config_folder(id) is None
    assert config_folder(server.open("claude", cwd=str(project))["id"]) == str(server.home / "work")
    account = server.api.post("/api/accounts", json={"agent": "claude", "label": "Work"}).json()["id"]
    assert not Path(config_folder(server.open("claude", cwd=str(project), account=account)["id"]), "CLAUDE.md").exists()


def open_worktree(server, user, agent, set_up):
    user.write(user.project / ".envrc", "export STAGE=$PWD ANTHROPIC_API_KEY=made-up")
    for command in ("init -q", "add .", "-c user.name=Me -c user.email=me@example.com commit -qm First"):
        user.run("git", *command.split())
    request = {"agent": agent, "cwd": str(user.project), "worktree": {"branch": "work", "set_up": set_up}}
    return server.start().api.post("/api/worktrees", json=request).raise_for_status().json()


def test_an_agent_gets_the_environment_that_its_set_up_command_leaves(stopped_server, server_user):
    session = open_worktree(stopped_server, server_user, "claude", '[ -z "$STAGE" ] && direnv allow')

    env = recorded_launch(stopped_server, session["id"])["env"]

    assert (env["STAGE"], env["TERM"]) == (session["cwd"], "xterm-256color")
    assert stopped_server.session(session["id"])["api_key_variable"] == "ANTHROPIC_API_KEY"
    assert list((stopped_server.data / "sessions").rglob("set-up-*")) == []


def test_an_agent_starts_after_its_set_up_command_although_the_server_has_stopped(stopped_server, server_user):
    session = open_worktree(stopped_server, server_user, "claude", "until [ -e ~/go ]; do sleep 0.05; done")
    stopped_server.stop()
    server_user.write("go", "")
    assert recorded_launch(stopped_server, session["id"])["cwd"] == session["cwd"]


def test_a_shells_set_up_command_gets_the_folders_environment(stopped_server, server_user):
    server_user.write(".config/direnv/direnv.toml", f'[whitelist]\nprefix = ["{stopped_server.root}"]')
    session = open_worktree(stopped_server, server_user, "shell", 'echo "key: $ANTHROPIC_API_KEY"')
    stopped_server.wait_for_text(session["id"], "key: made-up")


def test_run_keeps_what_the_user_has_changed_in_their_terminal(stopped_server, server_user):
    server_user.use("bash", "export ANTHROPIC_API_KEY=made-up STAGE=rc")
    plan = json.loads(
        stopped_server.run("run", "claude", "--dry-run", env={"STAGE": "own", "GPG_TTY": "/dev/x"}).stdout
    )
    assert plan["api_key_variable"] is None
    assert not {"STAGE", "GPG_TTY"} & {*plan["env"], *plan["unset"]}
