"""Opens an ssh connection to a machine, runs `termyard tether` there, and forwards its server's socket."""

import asyncio
import os
import re
import shlex
import shutil
from asyncio.subprocess import PIPE, Process
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import psutil

from termyard import __version__
from termyard.features.machines.failures import Unreachable, is_unexplained, last_words, proxy_loop, ssh_failure
from termyard.launch.capture import capture, kill_group
from termyard.model.machines import MachineOptions, TetherInfo

# Keys, hosts, jumps and host checking are all left to the user's config.
OPTIONS = {
    "BatchMode": "yes",  # There is no user to answer a prompt.
    "ConnectTimeout": "10",
    "Compression": "yes",
    "LogLevel": "INFO",  # A lower level gives no reason for a failure, and a higher one buries it.
    # A connection that dies silently ends within eight seconds.
    "ServerAliveInterval": "2",
    "ServerAliveCountMax": "3",
    # These turn off settings that the user may have for their interactive logins.
    "ControlPersist": "no",
    "ClearAllForwardings": "yes",
    "ForwardX11": "no",
    "PermitLocalCommand": "no",
    "RemoteCommand": "none",
    "RequestTTY": "no",
}
OPTION_ARGS = [f"-o{name}={value}" for name, value in OPTIONS.items()]
# pipx installs into this folder, which only a login shell has on its PATH.
WITH_USERS_PATH = 'PATH="$PATH:$HOME/.local/bin"; exec "$0" "$@"'
TETHER_SECONDS, FORWARD_SECONDS, VERBOSE_SECONDS, EXIT_SECONDS = 60, 10, 15, 0.5
MAX_STDERR_BYTES = 8000
# Each jump host or proxy takes a few processes. In a loop of them, ssh would start thousands before it timed out.
MAX_PROXY_PROCESSES, COUNT_SECONDS = 30, 0.5
NOT_FOUND, SSH_FAILED = 127, 255
# A jump host's ssh gets none of the options above, and would open a window to ask for a password.
NO_PROMPTS = {"SSH_ASKPASS_REQUIRE": "never"}


def unreadable_reply(options: MachineOptions) -> Unreachable:
    return Unreachable(f"Termyard {__version__} cannot read what its server sends.", _installation(options))


def check_versions(options: MachineOptions, *, installed: str, running: str) -> None:
    """Refuse an older release, which may lack what this one relies on. A later release keeps all of it."""
    if _release(running) >= _release(__version__):
        return
    reason = f"It runs Termyard {running}, which is older than this server's {__version__}."
    command = shlex.join(["ssh", options.ssh, options.command_line("stop")])
    stop = f"`{command}` restarts its server, and ends no terminal."
    is_installed = _release(installed) >= _release(__version__)
    raise Unreachable(reason, stop if is_installed else f"{_installation(options)} Then {stop}")


def _installation(options: MachineOptions) -> str:
    wheel, host = f"termyard-{__version__}-py3-none-any.whl", shlex.quote(options.ssh)
    steps = ("python -m build", f"scp dist/{wheel} {host}:", f"ssh {host} pipx install --force ./{wheel}")
    return f"Install it from your clone: `{' && '.join(steps)}`."


def _release(version: str) -> tuple[int, ...]:
    return tuple(map(int, version.split(".")[:2]))


class Tunnel:
    def __init__(self, options: MachineOptions, process: Process, ssh: str, env: Mapping[str, str]) -> None:
        self._ssh, self._env = ssh, env
        self._options = options
        self._process = process
        self._stderr = b""
        self._has_logged_in = self._is_looping = False
        self.stderr_reader = asyncio.create_task(self._read_stderr())

    async def info(self) -> TetherInfo:
        assert self._process.stdout
        guard = asyncio.create_task(self._end_a_loop())
        try:
            async with asyncio.timeout(TETHER_SECONDS):
                async for line in self._process.stdout:
                    # The remote shell's rc files may print anything before it.
                    if (start := line.find(b'{"termyard":')) >= 0:
                        self._has_logged_in = True
                        return TetherInfo.model_validate_json(line[start:])
        except ValueError:
            raise unreadable_reply(self._options) from None
        except TimeoutError:
            raise Unreachable(f"ssh has connected, but nothing answered in {TETHER_SECONDS} s.") from None
        finally:
            guard.cancel()
        raise proxy_loop(self._options.ssh) if self._is_looping else await self.explain("ssh exited with no message.")

    def kill(self) -> None:
        """End ssh, with its jump hosts' ssh and its ProxyCommand."""
        kill_group(self._process.pid, is_reaped=self._process.returncode is not None)

    async def explain(self, otherwise: str) -> Unreachable:
        """Return the error that explains why a connection through this tunnel has failed."""
        await asyncio.wait([self.stderr_reader], timeout=EXIT_SECONDS)
        stderr, code = self._stderr.decode(errors="replace"), self._process.returncode
        if code == NOT_FOUND:
            remedy = (
                f"{_installation(self._options)} If it is there already, give its path as this machine's `command`."
            )
            return Unreachable(f"{self._options.command} was not found there.", remedy)
        if code == SSH_FAILED and self._has_logged_in:
            return Unreachable(last_words(stderr) or "The connection was lost.", is_network=True)
        if code == SSH_FAILED:
            return ssh_failure(self._options.ssh, await self._verbose_log() if is_unexplained(stderr) else stderr)
        if code is None and "open failed" in stderr:
            cause = last_words(stderr).rpartition("\n")[2]
            return Unreachable(f"Its server is not answering, or its sshd forwards no Unix sockets. {cause}")
        return Unreachable((code and last_words(stderr)) or otherwise)

    async def _end_a_loop(self) -> None:
        with suppress(psutil.Error):
            while not self._is_looping:
                await asyncio.sleep(COUNT_SECONDS)
                proxies = await asyncio.to_thread(lambda: psutil.Process(self._process.pid).children(recursive=True))
                self._is_looping = len(proxies) > MAX_PROXY_PROCESSES
            self.kill()

    async def _verbose_log(self) -> str:
        """Log in once more with `-v`, the only option that overrides a jump host's `LogLevel QUIET`."""
        argv = [self._ssh, "-v", *OPTION_ARGS, "--", self._options.ssh, "true"]
        return (await capture(argv, self._env, seconds=VERBOSE_SECONDS)).stderr.decode(errors="replace")

    async def _read_stderr(self) -> None:
        assert self._process.stderr
        while chunk := await self._process.stderr.read(MAX_STDERR_BYTES):
            self._stderr = (self._stderr + chunk)[-MAX_STDERR_BYTES:]
        await self._process.wait()


@asynccontextmanager
async def open_tunnel(
    options: MachineOptions, env: Mapping[str, str], socket: Path
) -> AsyncIterator[tuple[Tunnel, TetherInfo]]:
    """Forward `socket` to the machine's server. If this process dies, ssh's stdin closes, and ssh exits."""
    if not (ssh := await asyncio.to_thread(shutil.which, "ssh", path=env.get("PATH"))):
        raise Unreachable("There is no `ssh` on this server's PATH.", "Install OpenSSH's client.")
    control, env = socket.with_suffix(".ctl"), {**env, **NO_PROMPTS}
    for stale in (socket, control):
        await asyncio.to_thread(stale.unlink, missing_ok=True)
    # The paths are relative, because ssh would lengthen its control socket's path past the limit.
    process = await asyncio.create_subprocess_exec(
        *(ssh, "-M", "-S", control.name, *OPTION_ARGS),
        *("--", options.ssh, _remote_command(options)),
        stdin=PIPE,
        stdout=PIPE,
        stderr=PIPE,
        env=env,
        cwd=socket.parent,
        start_new_session=True,
    )
    tunnel = Tunnel(options, process, ssh, env)
    try:
        info = await tunnel.info()
        escaped = re.sub(r"[\\:]", r"\\\g<0>", info.socket)
        # The config is skipped, or ssh would ask for the forwards in it too.
        forward = ("-O", "forward", "-L", f"./{socket.name}:{escaped}")
        request = [ssh, "-F", os.devnull, "-S", control.name, *forward, "hub"]
        if (result := await capture(request, env, seconds=FORWARD_SECONDS, cwd=socket.parent)).exit_code != 0:
            raise await tunnel.explain(f"ssh did not forward its socket. {result.stderr.decode(errors='replace')}")
        yield tunnel, info
    finally:
        tunnel.stderr_reader.cancel()
        tunnel.kill()
        with suppress(TimeoutError):
            await asyncio.wait_for(process.wait(), EXIT_SECONDS)


def _remote_command(options: MachineOptions) -> str:
    """Build the command for sshd, which passes one string to the user's shell, whichever shell that is."""
    return f"sh -c {shlex.quote(WITH_USERS_PATH)} {options.command_line('tether')}"
