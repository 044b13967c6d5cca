"""Starts bash, zsh and fish so that they mark each command's start and end with OSC 133. No rc file is edited.

Each script runs the user's start-up files as the shell would have, and then adds its hooks. `features/shells/marks.py`
describes what they print.
"""

import re
import shlex
import sys
from collections.abc import Mapping
from contextlib import suppress
from importlib.resources import files
from pathlib import Path

from termyard.agents.arguments import Arguments

# A shell with any other argument may run a script, or have start-up files of its own.
LOGIN_FLAGS = {"-l", "--login"}
KNOWN_FLAGS = {*LOGIN_FLAGS, "-i"}
SHELL_NAME = re.compile(r"(bash|zsh|fish)(-?[\d.]+)?")
# Apple's bash 3.2 ignores ENV.
APPLE_BASH = "/bin/bash" if sys.platform == "darwin" else None
# These run before our file, and would take our ZDOTDIR for the user's, or keep our file from restoring it.
SYSTEM_ZSHENVS = (Path("/etc/zshenv"), Path("/etc/zsh/zshenv"))
ZSH_CONFLICT = re.compile(r"^[^#\n]*(ZDOTDIR|(?i:\b(no_?)?rcs\b))", re.MULTILINE)

Integrated = tuple[Arguments, dict[Path, str]]


def integrate(argv: Arguments, env: Mapping[str, str], folder: Path) -> Integrated:
    """Return the argv to run instead, and the files to write in `folder`. Blocking."""
    name = SHELL_NAME.fullmatch(Path(argv[0]).name)
    # `env` would take a path with an equals sign for a variable.
    if not name or not KNOWN_FLAGS.issuperset(argv[1:]) or "=" in argv[0]:
        return argv, {}
    return {"bash": _bash, "zsh": _zsh, "fish": _fish}[name[1]](argv, env, folder / "shell")


def _bash(argv: Arguments, env: Mapping[str, str], folder: Path) -> Integrated:
    path, hooks = folder / "start.bash", _script("hooks.bash")
    if env.keys() & {"POSIXLY_CORRECT", "POSIX_PEDANTIC"}:
        return argv, {}
    if LOGIN_FLAGS.isdisjoint(argv):
        return (argv[0], "--rcfile", str(path)), {path: f"if [[ -e ~/.bashrc ]]; then . ~/.bashrc; fi\n{hooks}"}
    if argv[0] == APPLE_BASH:
        return (argv[0], "--rcfile", str(path)), {path: _script("profile.bash") + _script("logout.bash") + hooks}
    # A login shell ignores --rcfile. In POSIX mode it reads only the file that ENV names, after expanding the name.
    ours = {"ENV": re.sub(r'[$`"\\]', r"\\\g<0>", str(path))}
    script = _restoring(ours, env) + _script("leave_posix.bash") + _script("profile.bash") + hooks
    return _with_variables(ours, (argv[0], "--posix", *argv[1:])), {path: script}


def _zsh(argv: Arguments, env: Mapping[str, str], folder: Path) -> Integrated:
    for system_file in SYSTEM_ZSHENVS:
        with suppress(OSError):
            if ZSH_CONFLICT.search(system_file.read_text(errors="replace")):
                return argv, {}
    ours = {"ZDOTDIR": str(folder)}
    return _with_variables(ours, argv), {folder / ".zshenv": _restoring(ours, env) + _script("hooks.zsh")}


def _fish(argv: Arguments, env: Mapping[str, str], folder: Path) -> Integrated:
    path = folder / "hooks.fish"
    quoted = re.sub(r"['\\]", r"\\\g<0>", str(path))
    return (*argv, "--init-command", f"source '{quoted}'"), {path: _script("hooks.fish")}


def _with_variables(variables: Mapping[str, str], argv: Arguments) -> Arguments:
    """Set variables for the shell alone. A worktree's set-up command runs first, in the plan's environment."""
    return ("/usr/bin/env", *(f"{name}={value}" for name, value in variables.items()), *argv)


def _restoring(variables: Mapping[str, str], env: Mapping[str, str]) -> str:
    """Return the lines that give the variables their values in `env` again."""
    return "".join(f"{name}={shlex.quote(env[name])}\n" if name in env else f"unset {name}\n" for name in variables)


def _script(name: str) -> str:
    return (files(__package__) / name).read_text()
