"""One connection of the user's own ssh. It runs `termyard tether`, and forwards the socket that this names."""

import asyncio
import os
import re
import shlex
import shutil
from asyncio.subprocess import PIPE, Process
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from termyard.features.machines import outage
from termyard.features.machines.outage import Outage
from termyard.launch.capture import capture, kill_group
from termyard.model.machines import MachineOptions, TetherInfo

# Keys, hosts, jumps and host checking are all left to the user's config.
OPTIONS = {
    "BatchMode": "yes",  # Nobody is there to answer.
    "ConnectTimeout": "10",
    "Compression": "yes",
    "LogLevel": "INFO",  # With less it gives no reason, and with more it buries that.
    # A link that has died without a word ends within eight seconds.
    "ServerAliveInterval": "2",
    "ServerAliveCountMax": "3",
    # What the user has set up for their own logins must not happen for this one.
    "ControlPersist": "no",
    "ClearAllForwardings": "yes",
    "ForwardX11": "no",
    "PermitLocalCommand": "no",
    "RemoteCommand": "none",
    "RequestTTY": "no",
}
# Where pipx installs, which only a login shell has on its PATH.
WITH_USERS_PATH = 'PATH="$PATH:$HOME/.local/bin"; exec "$0" "$@"'
GREETING_SECONDS, FORWARD_SECONDS, EXIT_SECONDS = 60, 10, 0.5
MAX_COMPLAINT_BYTES, COMPLAINT_LINES = 2000, 2
NOT_FOUND, SSH_FAILED = 127, 255
NEEDS_THE_USER = re.compile("Permission denied|Host key verification|authentication failures|Bad configuration")


class Tunnel:
    def __init__(self, options: MachineOptions, process: Process) -> None:
        self._options = options
        self._process = process
        self._complaint = b""
        self.listening = asyncio.create_task(self._listen())

    async def greeting(self) -> TetherInfo:
        assert self._process.stdout
        try:
            async with asyncio.timeout(GREETING_SECONDS):
                async for line in self._process.stdout:
                    # The remote shell's rc files may print anything before it.
                    if (start := line.find(b'{"termyard":')) >= 0:
                        return TetherInfo.model_validate_json(line[start:])
        except ValueError:
            raise outage.unreadable(self._options) from None
        except TimeoutError:
            raise Outage(f"ssh has connected, but nothing answered in {GREETING_SECONDS} s.") from None
        raise await self.explain("ssh has ended without a word.")

    async def explain(self, otherwise: str) -> Outage:
        """Why a connection through it has failed."""
        await asyncio.wait([self.listening], timeout=EXIT_SECONDS)
        lines = self._complaint.decode(errors="replace").strip().splitlines()
        complaint, code = "\n".join(lines[-COMPLAINT_LINES:]), self._process.returncode
        if code == NOT_FOUND:
            return outage.missing(self._options)
        if code == SSH_FAILED and NEEDS_THE_USER.search(complaint):
            return outage.refused(self._options, complaint)
        if code is None and "open failed" in complaint:
            return Outage(f"Its server is not answering, or its sshd forwards no Unix sockets. {lines[-1]}")
        return Outage(complaint if code and complaint else otherwise)

    async def _listen(self) -> None:
        assert self._process.stderr
        while said := await self._process.stderr.read(MAX_COMPLAINT_BYTES):
            self._complaint = (self._complaint + said)[-MAX_COMPLAINT_BYTES:]
        await self._process.wait()


@asynccontextmanager
async def open_tunnel(
    options: MachineOptions, env: Mapping[str, str], socket: Path
) -> AsyncIterator[tuple[Tunnel, TetherInfo]]:
    """Inside, `socket` leads to the machine's server. If this process dies, ssh's stdin closes, which ends it."""
    if not (ssh := await asyncio.to_thread(shutil.which, "ssh", path=env.get("PATH"))):
        raise Outage("There is no `ssh` on this server's PATH.", "Install OpenSSH's client.")
    control = socket.with_suffix(".ctl")
    for stale in (socket, control):
        await asyncio.to_thread(stale.unlink, missing_ok=True)
    # Paths are relative, since ssh would lengthen that of its control socket past the limit.
    process = await asyncio.create_subprocess_exec(
        *(ssh, "-M", "-S", control.name, *(f"-o{name}={value}" for name, value in OPTIONS.items())),
        *("--", options.ssh, _remote_command(options)),
        stdin=PIPE,
        stdout=PIPE,
        stderr=PIPE,
        env=dict(env),
        cwd=socket.parent,
        start_new_session=True,
    )
    tunnel = Tunnel(options, process)
    try:
        greeting = await tunnel.greeting()
        escaped = re.sub(r"[\\:]", r"\\\g<0>", greeting.socket)
        # Without the config, or its own forwards would be asked for too.
        request = [
            ssh,
            "-F",
            os.devnull,
            "-S",
            control.name,
            "-O",
            "forward",
            "-L",
            f"./{socket.name}:{escaped}",
            "hub",
        ]
        if (result := await capture(request, env, seconds=FORWARD_SECONDS, cwd=socket.parent)).exit_code != 0:
            raise await tunnel.explain(f"ssh did not forward its socket. {result.stderr.decode(errors='replace')}")
        yield tunnel, greeting
    finally:
        tunnel.listening.cancel()
        kill_group(process.pid, is_reaped=process.returncode is not None)  # With its ProxyCommand.
        with suppress(TimeoutError):
            await asyncio.wait_for(process.wait(), EXIT_SECONDS)


def _remote_command(options: MachineOptions) -> str:
    """sshd hands one string to the user's shell, of whatever kind that is."""
    return f"sh -c {shlex.quote(WITH_USERS_PATH)} {options.command_line('tether')}"
