"""Separates the user's variables from those of the server, and of the terminal, editor and folder that it began in."""

import base64
import json
import os
import pwd
import re
import sys
import zlib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from termyard.agents.registry import known_backends

SERVER_RUNTIME = {"VIRTUAL_ENV", "VIRTUAL_ENV_PROMPT", "PYTHONPATH", "PYTHONHOME", "__PYVENV_LAUNCHER__", "PORT", "PS1"}
LAUNCHERS = {
    *("MAKEFLAGS", "MAKELEVEL", "MAKEOVERRIDES", "MFLAGS", "MAKE_TERMOUT", "MAKE_TERMERR"),
    *("INVOCATION_ID", "JOURNAL_STREAM", "SYSTEMD_EXEC_PID", "NOTIFY_SOCKET"),
}
# These describe one shell or its device, so they are wrong elsewhere even if an rc file sets them.
ONE_SHELL = {
    *("SHLVL", "PWD", "OLDPWD", "_", "COLUMNS", "LINES"),
    *("TTY", "GPG_TTY", "SSH_TTY", "P9K_TTY", "_P9K_TTY", "_P9K_SSH_TTY"),
}
TERMINALS = {
    *("TMUX", "TMUX_PANE", "STY", "WINDOW", "TERMINFO", "TERMCAP", "COLORFGBG", "WINDOWID", "SHELL_SESSION_ID"),
    *("VTE_VERSION", "WT_SESSION", "WT_PROFILE_ID", "TILIX_ID", "XTERM_VERSION", "XTERM_SHELL", "__CFBundleIdentifier"),
    *("WARP_IS_LOCAL_SHELL_SESSION", "WARP_HONOR_PS1", "WARP_USE_SSH_WRAPPER"),
}
TERMINAL_PREFIXES = (
    *("TERM_", "LC_TERMINAL", "ZELLIJ", "CMUX_", "KITTY_", "ITERM_", "WEZTERM_", "GHOSTTY_", "ALACRITTY_"),
    *("KONSOLE_", "GNOME_TERMINAL_", "TERMINATOR_"),
)
EDITORS = {
    *("CURSOR_TRACE_ID", "ELECTRON_RUN_AS_NODE", "CHROME_DESKTOP", "USER_ZDOTDIR", "ZED_TERM", "TERMINAL_EMULATOR"),
    *("NVIM", "NVIM_LISTEN_ADDRESS", "VIM_TERMINAL", "VIM_SERVERNAME", "INSIDE_EMACS", "EMACS_VTERM_PATH"),
    # With these, an agent would connect to that editor's window.
    *("CLAUDE_CODE_SSE_PORT", "ENABLE_IDE_INTEGRATION", "OPENCODE_CALLER", "_EXTENSION_OPENCODE_PORT"),
}
EDITOR_PREFIXES = ("VSCODE_", "GEMINI_CLI_IDE_", "__INTELLIJ_", "_INTELLIJ_", "JETBRAINS_INTELLIJ_")
# VS Code and its forks point GIT_ASKPASS, BROWSER, NODE_OPTIONS, PATH and more at helpers that need its window.
EDITOR_HELPER = re.compile(
    r"/extensions/git/dist/|/bin/helpers/browser\.sh|/bin/remote-cli\b|/ms-vscode\.js-debug/"
    r"|/(workspace|global)Storage/|/(extensions|User)/ms-python\."
)
DROPPED = SERVER_RUNTIME | LAUNCHERS | ONE_SHELL | TERMINALS | EDITORS
DROPPED_PREFIXES = ("TERMYARD_", *TERMINAL_PREFIXES, *EDITOR_PREFIXES)
UTF8_LOCALE = "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8"
MAX_DIRENV_BYTES = 8 * 1024 * 1024


def user_environment(server: Mapping[str, str]) -> dict[str, str]:
    """Return what a new terminal would start with. Anything that the user's rc files set comes back through them."""
    env, dropped = _outside_folder(server), DROPPED | session_markers()
    path = _without_virtualenvs(env.get("PATH", ""), server.get("VIRTUAL_ENV"), _own_virtualenv())
    kept = {
        name: value
        for name, value in env.items()
        if not (name in dropped or name.startswith(DROPPED_PREFIXES) or EDITOR_HELPER.search(value))
    }
    return _with_defaults(kept, [folder for folder in path if not EDITOR_HELPER.search(folder)])


def terminal_environment(current: Mapping[str, str]) -> dict[str, str]:
    """Return the environment for `termyard run`: the caller's own, without Termyard's and an enclosing agent's."""
    ours, dropped = _own_virtualenv(), LAUNCHERS | session_markers()
    if current.get("VIRTUAL_ENV") == ours:
        dropped |= {"VIRTUAL_ENV", "VIRTUAL_ENV_PROMPT"}
    kept = {name: value for name, value in current.items() if not (name in dropped or name.startswith("TERMYARD_"))}
    return _with_defaults(kept, _without_virtualenvs(current.get("PATH", ""), ours))


def session_markers() -> set[str]:
    return {marker for backend in known_backends().values() for marker in backend.session_markers}


def read_direnv(value: str) -> Any:
    """Decode one of direnv's own variables, or return None."""
    with suppress(ValueError, zlib.error):
        return json.loads(zlib.decompressobj().decompress(base64.urlsafe_b64decode(value), MAX_DIRENV_BYTES))
    return None


def _outside_folder(server: Mapping[str, str]) -> dict[str, str]:
    """Undo what direnv and mise loaded for the folder in which the server was started."""
    env = dict(server)
    match read_direnv(env.get("DIRENV_DIFF", "")):
        case {"p": dict(previous), "n": dict(loaded)}:
            state = {"DIRENV_DIFF", "DIRENV_DIR", "DIRENV_FILE", "DIRENV_WATCHES"}
            env = {name: value for name, value in env.items() if name not in loaded.keys() | state} | previous
    # Without its session, mise undoes its other variables and starts afresh.
    if env.pop("__MISE_SESSION", None) and (path := env.pop("__MISE_ORIG_PATH", None)):
        env["PATH"] = path
    return env


def _without_virtualenvs(path: str, *virtualenvs: str | None) -> list[str]:
    unwanted = {Path(folder, "bin") for folder in virtualenvs if folder}
    return [folder for folder in path.split(os.pathsep) if folder and Path(folder) not in unwanted]


def _own_virtualenv() -> str | None:
    return sys.prefix if sys.prefix != sys.base_prefix else None


def _with_defaults(env: dict[str, str], path: list[str]) -> dict[str, str]:
    locale = {} if env.get("LANG") or env.get("LC_ALL") else {"LANG": UTF8_LOCALE}
    return _from_passwd() | env | locale | {"PATH": os.pathsep.join(path) or os.defpath}


def _from_passwd() -> dict[str, str]:
    try:
        user = pwd.getpwuid(os.getuid())
    except KeyError:  # A container may run us under an id that has no entry.
        return {"HOME": "/", "SHELL": "/bin/sh"}
    return {"HOME": user.pw_dir, "SHELL": user.pw_shell or "/bin/sh", "USER": user.pw_name, "LOGNAME": user.pw_name}
