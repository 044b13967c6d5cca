"""A remote machine's config, and the handshake that it sends to its hub."""

import shlex
from typing import Annotated

from pydantic import AfterValidator, BaseModel, Field, StringConstraints

from termyard.model.base import Input
from termyard.model.config import Command

LOCAL = "local"
MAX_MACHINES = 32


def _check_destination(text: str) -> str:
    if not text or text.startswith("-") or " " in text or not text.isprintable():
        raise ValueError("give one host, as `ssh HOST` takes it. Options belong in ~/.ssh/config")
    return text


def _check_name(name: str) -> str:
    if name.casefold() == LOCAL:
        raise ValueError(f"`{LOCAL}` is the name of this machine")
    return name


class MachineOptions(Input):
    """`[machines.NAME]`."""

    ssh: Annotated[str, StringConstraints(strip_whitespace=True, max_length=255), AfterValidator(_check_destination)]
    command: Command = "termyard"
    data_dir: Command | None = None

    def command_line(self, verb: str) -> str:
        """Return the command for the remote shell, quoted."""
        program = f"~/{shlex.quote(self.command[2:])}" if self.command.startswith("~/") else shlex.quote(self.command)
        return f"{program} {shlex.join([verb, *([f'--data-dir={self.data_dir}'] if self.data_dir else [])])}"


MachineName = Annotated[str, Field(pattern=r"^\w[\w.-]{0,31}$"), AfterValidator(_check_name)]
MachineTable = Annotated[dict[MachineName, MachineOptions], Field(max_length=MAX_MACHINES)]


class TetherInfo(BaseModel):
    """The line that `termyard tether` prints. Hubs of every release read it, so only add fields."""

    termyard: str  # The installed version.
    socket: str
    token: str
