"""`termyard stop`: stops the server, and with `--all` the PTY host."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil
import typer

from termyard.host.client import HostClient, answers
from termyard.host.location import HostLocation
from termyard.host.process_tree import is_alive, terminate_trees
from termyard.model.errors import Conflict, Problem
from termyard.model.machines import LOCAL
from termyard.store.folder import DataFolder
from termyard.store.processes import find_hosts, find_session_leaders, has_terminal

STOP_SECONDS = 25
REPLACE_SECONDS = 12
POLL_SECONDS = 0.02
# A host is killed after this many unanswered pings, which are a second apart.
FATAL_PINGS = 5


def stop_server(data_dir: Path, *, everything: bool) -> None:
    folder = DataFolder(data_dir)
    folder.require_local()
    if not everything:
        require_safe_to_stop(folder)
    if end_server(folder):
        typer.echo("The server has stopped." if everything else "The server has stopped. Terminals go on running.")
    else:
        typer.echo(f"No server is running on {folder.path}.")
    if everything and asyncio.run(_stop_hosts(folder)):
        typer.echo("Every terminal has been ended.")


def end_server(folder: DataFolder) -> bool:
    """Stop the folder's server, and return whether there was one."""
    server = folder.running_server()
    if not (process := folder.server_process()):
        if server and folder.running_server() == server:
            raise Conflict(f"The server of {folder.path} is not a process of this machine. Stop it where it runs.")
        return False
    with suppress(psutil.NoSuchProcess):
        process.terminate()
        process.resume()  # It may have been suspended with Ctrl-Z.
    deadline = time.monotonic() + STOP_SECONDS
    while is_alive(process) or (server and folder.running_server() == server):
        if time.monotonic() > deadline:
            raise Conflict(f"The server has not stopped in {STOP_SECONDS} s. `kill -9 {process.pid}` ends it.")
        time.sleep(POLL_SECONDS)
    return True


def require_safe_to_stop(folder: DataFolder) -> None:
    """Wait for a server to replace a host that has died or hangs. Raise if it alone has the terminals."""
    if folder.running_server() and (outage := asyncio.run(_find_outage(folder))):
        raise Conflict(
            f"The server was not stopped, as it alone keeps your programs alive. {outage} "
            "`termyard stop --all` ends them all the same."
        )


async def _find_outage(folder: DataFolder) -> str | None:
    location, deadline = HostLocation(folder.short_path), time.monotonic() + REPLACE_SECONDS
    while not await answers(location, seconds=1):
        has_host = folder.host_process() is not None
        if not has_host and (failure := await _ask_for_failure(folder)):
            return failure.message if failure.is_fatal else None
        if time.monotonic() > deadline or not folder.running_server():
            return None if has_host or not folder.running_server() else "Its terminal service has yet to start."
        await asyncio.sleep(POLL_SECONDS * 10)
    return None


class HostFailure(NamedTuple):
    message: str
    # Programs would end with the server.
    is_fatal: bool


async def _ask_for_failure(folder: DataFolder) -> HostFailure | None:
    from termyard.cli.client import Client  # These are slow to import, and seldom needed.
    from termyard.sessions.hosts import KEEPING_ALIVE, KEEPS_TRYING

    with suppress(Problem, TimeoutError):
        async with asyncio.timeout(FATAL_PINGS):
            for notice in (await Client.as_user(folder.path).call("notice.list", {}))["notices"]:
                if notice["machine"] == LOCAL and notice["remedy"] in (KEEPING_ALIVE, KEEPS_TRYING):
                    return HostFailure(notice["message"], notice["remedy"] == KEEPING_ALIVE)
    return None


async def _stop_hosts(folder: DataFolder) -> bool:
    """End all terminals and their hosts, and return whether there was a host."""
    location = HostLocation(folder.short_path)
    processes = {*find_hosts(location.folder), *filter(None, (folder.host_process(), folder.old_host_process()))}
    for process in processes:
        with suppress(psutil.Error):
            process.resume()
    stopped = await asyncio.gather(_shut_down(location), _shut_down(location.old))
    await asyncio.gather(*(_terminate(each, folder) for each in processes))
    return any(stopped) or bool(processes)


async def _shut_down(location: HostLocation) -> bool:
    """Have a host save its screens and exit. Give up if it doesn't answer."""
    try:
        host = await HostClient.connect(location.socket)
    except OSError:
        return False

    def give_up(missed_pings: int) -> None:
        if missed_pings >= FATAL_PINGS:
            host.transport.abort()

    await asyncio.gather(host.shut_down_host(), host.watch(give_up))
    return True


async def _terminate(host: psutil.Process, folder: DataFolder) -> None:
    """End a host that has no socket, or that hangs."""
    with suppress(psutil.Error):
        programs = host.children()
        host.terminate()
        await _wait_until(lambda: not is_alive(host), seconds=FATAL_PINGS)
        if is_alive(host):
            leaders = find_session_leaders(folder.sessions)
            host.kill()
            await _wait_until(lambda: not any(map(has_terminal, leaders)), seconds=1)
            # An adopted program is no child of the host. Unlike a pane of tmux, it has now lost its terminal.
            programs += [each for each in leaders if not has_terminal(each)]
            await terminate_trees({each.pid for each in programs if is_alive(each)})


async def _wait_until(is_done: Callable[[], bool], *, seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while not is_done() and time.monotonic() < deadline:  # noqa: ASYNC110 (not our children)
        await asyncio.sleep(POLL_SECONDS)
