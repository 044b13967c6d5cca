"""Finds an agent's executable."""

import os
import re
import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from termyard.agents.arguments import Arguments
from termyard.agents.definition import Definition
from termyard.launch.environment import Environment
from termyard.launch.folders import printable
from termyard.model.errors import Invalid

# These are searched under the home folder, in case the login PATH lacks them.
KNOWN_FOLDERS = (
    *(".local/bin", "bin", ".npm-global/bin", ".bun/bin", ".local/share/pnpm", ".claude/local", ".opencode/bin"),
    *(".volta/bin", ".asdf/shims", ".local/share/mise/shims", ".nodenv/shims"),
)
VERSIONED_FOLDERS = (".nvm/versions/node/*/bin", ".local/share/fnm/node-versions/*/installation/bin")
ENV_SHEBANG = re.compile(rb"#! ?/usr/bin/env +(?:-S +)?(\w[^\r\n]*)")


@dataclass(frozen=True)
class Installation:
    command: str  # The name under which it was found.
    executable: Path
    # Identifies the build by its real path, size and modification time.
    identity: str
    env: Environment
    # The executable, after its interpreter if PATH would lead to the wrong one.
    argv: Arguments


def resolve(definition: Definition, env: Environment, login_path: str = "") -> Installation:
    """Search the PATH, then `login_path`, then the known folders. Blocking."""
    home = Path(env["HOME"])
    on_path = _absolute_folders(env["PATH"])
    folders = list(dict.fromkeys([*on_path, *_absolute_folders(login_path), *map(str, _known_folders(home))]))
    commands = list(definition.commands)
    if definition.backend.is_shell and not definition.has_own_command:
        commands.insert(0, env["SHELL"])
    for command in commands:
        wanted = str(home / command.removeprefix("~/")) if os.sep in command else command
        if found := shutil.which(wanted, path=os.pathsep.join(folders)):
            executable, interpreter = Path(found), []
            if str(executable.parent) not in on_path and not definition.backend.is_shell:
                # It goes last, so that the agent's commands still get the versions that the folder asks for.
                env = env | {"PATH": f"{env['PATH']}{os.pathsep}{executable.parent}"}
                interpreter = _interpreter_beside(executable)
            file = executable.stat()
            identity = printable(f"{executable.resolve()} {file.st_size} {file.st_mtime_ns}")
            return Installation(command, executable, identity, env, (*interpreter, found))
    raise Invalid(printable(_not_found_message(definition, commands[0], home, folders)), code="agent_missing")


def _absolute_folders(path: str) -> list[str]:
    return [folder for folder in path.split(os.pathsep) if Path(folder).is_absolute()]


def _interpreter_beside(script: Path) -> list[str]:
    """Return the interpreter and its flags, if it is beside the script. Version managers keep a CLI's `node` there."""
    with suppress(OSError), script.open("rb") as file:
        if shebang := ENV_SHEBANG.match(file.read(256)):
            name, *flags = os.fsdecode(shebang[1]).split()
            if interpreter := shutil.which(name, path=script.parent):
                return [interpreter, *flags]
    return []


def _known_folders(home: Path) -> list[Path]:
    def version(folder: Path) -> list[int]:
        return [int(number) for number in re.findall(r"\d+", str(folder.relative_to(home)))]

    versioned = [folder for pattern in VERSIONED_FOLDERS for folder in home.glob(pattern)]
    return [*(home / folder for folder in KNOWN_FOLDERS), *sorted(versioned, key=version, reverse=True)]


def _not_found_message(definition: Definition, command: str, home: Path, folders: list[str]) -> str:
    hint = definition.install_hint
    if " " in command and os.sep not in command.split()[0]:
        hint = "`command` is one program, so put its arguments in `args`."
    elif os.sep in command:
        path = home / command.removeprefix("~/")
        fault = "is not an executable file" if os.path.lexists(path) else "does not exist"
        return f"{definition.label} is not installed: {path} {fault}. {hint}"
    remedy = hint if definition.has_own_command else f"To install it: {hint}"
    return f"{definition.label} is not installed: `{command}` was not found. {remedy}\nLooked in: {', '.join(folders)}"
