"""An agent gets the user's environment, and the user's settings stay untouched."""

import json
import sys
from pathlib import Path

import pytest

from tests.support.fakes import install_recorder, recorded_launch

OUR_BIN = str(Path(sys.executable).parent)
VS_CODE = "/home/me/.vscode-server/cli/servers/Stable-1/server"


def test_the_servers_runtime_does_not_leak(stopped_server):
    server = stopped_server
    leaks = {
        "VIRTUAL_ENV": sys.prefix,
        "PYTHONPATH": str(server.root),
        "PORT": "7420",
        "MAKEFLAGS": "-j2",
        "TMUX": "/tmp/tmux,1,0",
        "CLAUDECODE": "1",
        "CLAUDE_CODE_CHILD_SESSION": "1",
        "CLAUDE_CODE_SESSION_ID": "outer",
        "CLAUDE_CODE_ENTRYPOINT": "cli",
        "TERMYARD_SAVE_SCREENS": "1",
        "GPG_TTY": "/dev/pts/99",
        "GIT_ASKPASS": f"{VS_CODE}/extensions/git/dist/askpass.sh",
        "BROWSER": f"{VS_CODE}/bin/helpers/browser.sh",
        "VSCODE_GIT_IPC_HANDLE": "/run/vscode-git.sock",
        "CLAUDE_CODE_SSE_PORT": "40000",
        "GEMINI_CLI_IDE_SERVER_PORT": "40001",
        "NVIM": "/run/nvim.sock",
    }
    own = {"CLAUDE_CODE_MAX_OUTPUT_TOKENS": "9000", "SSH_ASKPASS": "/usr/bin/ksshaskpass", "CURSOR_API_KEY": "made-up"}
    server.env |= leaks | own | {"PATH": f"{OUR_BIN}:{VS_CODE}/bin/remote-cli:{server.env['PATH']}"}
    recorder = install_recorder(server)
    server.start()
    agent, shell = server.open("claude")["id"], server.open_shell()["id"]
    server.type(shell, f"{recorder}\r")

    for id in (agent, shell):
        env = recorded_launch(server, id)["env"]
        assert env.keys() & {*leaks, "TERMYARD_TOKEN"} == set()
        assert OUR_BIN not in env["PATH"].split(":")
        assert VS_CODE not in env["PATH"]
        assert own.items() <= env.items()
        assert (env["TERM"], env["TERMYARD_SESSION_ID"]) == ("xterm-256color", id)
        assert "UTF-8" in env["LANG"]


def test_an_agent_is_found_on_the_path_of_an_rc_file_that_prints(stopped_server):
    server = stopped_server
    (folder := server.home / ".versions" / "v20").mkdir(parents=True)
    install_recorder(server).rename(folder / "claude")
    (server.home / ".bash_profile").write_text(
        f'echo "Welcome! PATH=/wrong"; read answer; [[ $- == *i* ]] && export PATH={folder}:$PATH FROM_RC="a\nb"\n'
        "export GPG_TTY=$(tty)\n"
    )
    server.env["PATH"] = "/usr/bin:/bin"
    server.start()

    env = recorded_launch(server, server.open("claude")["id"])["env"]

    assert env["PATH"].startswith(str(folder))
    assert env["FROM_RC"] == "a\nb"
    assert "GPG_TTY" not in env


@pytest.mark.parametrize("kind", ["plain", "broken", "read-only", "symlink"])
def test_hooks_are_attached_without_a_write_to_the_users_settings(stopped_server, kind):
    server = stopped_server
    settings = server.home / ".claude" / "settings.json"
    settings.parent.mkdir()
    real = server.home / "dotfiles.json" if kind == "symlink" else settings
    real.write_text("{broken" if kind == "broken" else '{"model": "mine", "hooks": {"Stop": []}}')
    real.chmod(0o400 if kind == "read-only" else 0o644)
    if kind == "symlink":
        settings.symlink_to(real)
    install_recorder(server)

    def users_files():
        paths = (path for path in server.home.rglob("*") if not path.name.startswith("launch-"))
        return {path: (path.lstat().st_ctime_ns, path.is_file() and path.read_bytes()) for path in paths}

    before = users_files()
    server.start()
    for _ in range(2):
        id = server.open("claude")["id"]
        argv = recorded_launch(server, id)["argv"]
        ours = Path(argv[argv.index("--settings") + 1])
        assert ours.is_relative_to(server.data)
        assert list(json.loads(ours.read_text())) == ["hooks"]
        server.api.delete(f"/api/sessions/{id}")
        assert not ours.exists()

    assert users_files() == before
