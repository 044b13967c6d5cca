"""Finding an agent's executable."""

import os
import shutil
from pathlib import Path

from termyard.agents.backend import Backend
from termyard.launch.environment import Environment
from termyard.model.errors import Invalid

# Below the home folder, for when the login shell's PATH lacks them.
KNOWN_FOLDERS = (".local/bin", "bin")


def resolve(backend: Backend, env: Environment) -> Path:
    """Blocks on the disk."""
    folders = [folder for folder in env["PATH"].split(os.pathsep) if Path(folder).is_absolute()]
    folders += [str(Path(env["HOME"], folder)) for folder in KNOWN_FOLDERS]
    folders = list(dict.fromkeys(folders))
    commands = (env["SHELL"], *backend.commands) if backend.is_shell else backend.commands
    for command in commands:
        if found := shutil.which(command, path=os.pathsep.join(folders)):
            return Path(found)
    raise Invalid(
        f"{backend.label} is not installed: `{commands[0]}` was not found. To install it: {backend.install_hint}\n"
        f"Looked in: {', '.join(folders)}",
        code="agent_missing",
    )
