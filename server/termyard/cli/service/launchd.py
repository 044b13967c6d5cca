"""Installs and starts a LaunchAgent on macOS, or stops and removes it."""

import os
import plistlib
import subprocess
import time
from pathlib import Path

import typer

from termyard.cli.service.command import ServerCommand
from termyard.cli.stop import STOP_SECONDS, end_server, require_safe_to_stop
from termyard.model.errors import BadUsage, Conflict, Unavailable
from termyard.store.files import write_private
from termyard.store.folder import DataFolder

LABEL = "termyard.server"
# launchd ignores a comment. It follows the XML declaration, which must come first.
MARK = "<!-- Written by `termyard service install`, which replaces it. -->"
# `bootout` returns before the job has gone, and until it has, `bootstrap` fails with one of these codes.
STILL_UNLOADING = (5, 37)
UNLOAD_SECONDS = STOP_SECONDS + 10
START_SECONDS, LAUNCHCTL_SECONDS, POLL_SECONDS = 30, 60, 0.25
RUNNING = """\
The server is running, and starts whenever you log in. `termyard link` signs you in. Its log is in {logs}.

After an upgrade, restart it with this command. Terminals go on running.

  launchctl kickstart -k {job}"""
NO_DESKTOP = "You are not logged in at this Mac's screen, so the server will start when you next do."


def install(command: ServerCommand, folder: DataFolder, *, has_log_file: bool) -> None:
    path, logs = _own_file(), Path.home() / "Library" / "Logs" / "termyard"
    if not has_log_file:
        command = command._replace(argv=[*command.argv, f"--log-file={logs / 'server.log'}"])
    text = _property_list(command, logs / "output.log")
    folder.require_local()
    require_safe_to_stop(folder)
    logs.mkdir(mode=0o700, parents=True, exist_ok=True)  # The server opens its log there.
    write_private(path, text, mode=0o644)
    typer.echo(f"Wrote {path}.")
    if _launchctl("print", _domain()).returncode:
        typer.echo(NO_DESKTOP)
        return
    _unload()
    # launchd would keep starting a second server, which fails for as long as this one has the folder.
    if end_server(folder):
        typer.echo("The server that was running has stopped. Terminals go on running.")
    _load(path)
    deadline = time.monotonic() + START_SECONDS
    while not folder.is_listening():
        if time.monotonic() > deadline:
            raise Unavailable(f"The server has not started in {START_SECONDS} s, and launchd keeps trying. See {logs}.")
        time.sleep(POLL_SECONDS)
    typer.echo(RUNNING.format(logs=logs, job=_job()))


def remove() -> None:
    if not (path := _own_file()).exists():
        typer.echo(f"There is no {path}.")
        return
    was_loaded = _unload()
    path.unlink()
    typer.echo(f"Removed {path}." + ("\nIts server has stopped. Terminals go on running." if was_loaded else ""))


def _property_list(command: ServerCommand, output: Path) -> str:
    job = {
        "Label": LABEL,
        "ProgramArguments": command.argv,
        "EnvironmentVariables": command.variables,
        "RunAtLoad": True,
        # It is restarted after a crash, but not after `termyard stop`.
        "KeepAlive": {"SuccessfulExit": False},
        "ExitTimeOut": STOP_SECONDS,
        # The PTY host must outlive the server. It has a process group of its own, so this is only a second guard.
        "AbandonProcessGroup": True,
        # Otherwise macOS slows the processor and the disk for the server, and for every program in its terminals.
        "ProcessType": "Interactive",
        # launchd never rotates this file, so it gets only what the server prints as it starts or fails.
        "StandardOutPath": str(output),
        "StandardErrorPath": str(output),
    }
    try:
        declaration, _, rest = plistlib.dumps(job).decode().partition("\n")
    except ValueError:
        raise BadUsage("launchd can't take a path or a flag that has a control character, or is not UTF-8.") from None
    return f"{declaration}\n{MARK}\n{rest}"


def _own_file() -> Path:
    path = Path.home() / "Library" / "LaunchAgents" / f"{LABEL}.plist"
    if path.exists() and MARK.encode() not in path.read_bytes():
        raise Conflict(f"{path} was not written by Termyard, and is left as it is. Move it away first.")
    return path


def _load(path: Path) -> None:
    _launchctl("enable", _job())  # A job that was once disabled stays so, even if its file is replaced.
    deadline = time.monotonic() + UNLOAD_SECONDS
    while (result := _launchctl("bootstrap", _domain(), str(path))).returncode:
        if result.returncode not in STILL_UNLOADING or time.monotonic() > deadline:
            reason = result.stderr.strip().partition("\n")[0].rstrip(".")
            remedy = "Check that it is allowed in System Settings, under Login Items. Until then, run `termyard serve`."
            raise Unavailable(f"launchd did not load the service: {reason}. {remedy}")
        time.sleep(POLL_SECONDS)


def _unload() -> bool:
    """Stop the job and have launchd forget it. Return whether it was loaded."""
    if not _is_loaded():
        return False
    result, deadline = _launchctl("bootout", _job()), time.monotonic() + UNLOAD_SECONDS
    while _is_loaded():  # The status of `bootout` says little, as it also fails while the job is on its way out.
        if time.monotonic() > deadline:
            raise Unavailable(f"launchd has not unloaded {_job()} in {UNLOAD_SECONDS} s. {result.stderr}".strip())
        time.sleep(POLL_SECONDS)
    return True


def _is_loaded() -> bool:
    return _launchctl("print", _job()).returncode == 0


def _domain() -> str:
    return f"gui/{os.getuid()}"


def _job() -> str:
    return f"{_domain()}/{LABEL}"


def _launchctl(*arguments: str) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(
            ["launchctl", *arguments], capture_output=True, errors="replace", timeout=LAUNCHCTL_SECONDS
        )
    except subprocess.TimeoutExpired:
        raise Unavailable(f"`launchctl {arguments[0]}` has not answered in {LAUNCHCTL_SECONDS} s.") from None
