"""Finds an agent's executable."""

import os
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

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


@dataclass(frozen=True)
class Installation:
    command: str  # The name under which it was found.
    executable: Path
    # Identifies the build by its real path, size and modification time.
    identity: str
    env: Environment


def resolve(definition: Definition, env: Environment) -> Installation:
    """Search the PATH, then the known folders. Blocking."""
    home = Path(env["HOME"])
    on_path = [folder for folder in env["PATH"].split(os.pathsep) if Path(folder).is_absolute()]
    folders = list(dict.fromkeys([*on_path, *map(str, _known_folders(home))]))
    commands = list(definition.commands)
    if definition.backend.is_shell and not definition.has_own_command:
        commands.insert(0, env["SHELL"])
    for command in commands:
        wanted = str(home / command.removeprefix("~/")) if os.sep in command else command
        if found := shutil.which(wanted, path=os.pathsep.join(folders)):
            executable = Path(found)
            if str(executable.parent) not in on_path and not definition.backend.is_shell:
                # A version manager keeps the `node` that a CLI needs beside it.
                env = env | {"PATH": f"{executable.parent}{os.pathsep}{env['PATH']}"}
            file = executable.stat()
            identity = printable(f"{executable.resolve()} {file.st_size} {file.st_mtime_ns}")
            return Installation(command, executable, identity, env)
    raise Invalid(printable(_not_found_message(definition, commands[0], home, folders)), code="agent_missing")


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
