"""Finds and terminates all processes that a terminal started."""

import asyncio
import os
import signal
import time
from contextlib import suppress

import psutil

# Each signal with its grace period in seconds. An agent uses the first to finish its transcript.
ESCALATION = ((signal.SIGHUP, 1.0), (signal.SIGTERM, 1.0), (signal.SIGKILL, 1.0), (signal.SIGKILL, 1.0))
POLL_SECONDS = 0.01


class ProcessTree:
    """The processes in a terminal's session, those that have its PTY open, and their descendants.

    A fully detached daemon, such as the user's tmux server or ssh-agent, is left alone.
    """

    def __init__(self, leader: int, device: os.stat_result | None) -> None:
        self._session = leader
        # None once the PTY is closed, since its number may be reused.
        self.device = device
        self._known: set[psutil.Process] = set()
        self._leader_is_reaped = False

    async def scan(self) -> None:
        """Record the members now, while dying parents still lead to their children."""
        self._known = await asyncio.to_thread(self._find_members)

    async def note_leader_exit(self) -> None:
        await self.scan()
        self._leader_is_reaped = True

    async def end(self) -> None:
        for number, seconds in ESCALATION:
            if not self._known:
                return
            for process in self._known:
                with suppress(psutil.Error):
                    process.send_signal(number)
                    process.resume()  # A stopped job can't act on the signal.
            deadline = time.monotonic() + seconds
            while any(map(_is_alive, self._known)) and time.monotonic() < deadline:  # noqa: ASYNC110 (not our children)
                await asyncio.sleep(POLL_SECONDS)
            await self.scan()

    def _find_members(self) -> set[psutil.Process]:
        members = set(filter(_is_alive, self._known))
        # Once the session is empty, its id may be reused.
        session_lives = not self._leader_is_reaped or any(_session_of(each.pid) == self._session for each in members)
        device = self.device
        for pid in psutil.pids():
            if (session_lives and _session_of(pid) == self._session) or (device and _has_open(pid, device)):
                with suppress(psutil.Error):
                    members.add(psutil.Process(pid))
        return set(filter(_is_alive, _with_descendants(members)))


async def terminate_tree(leader: int) -> None:
    """Terminate a tree from a process that doesn't hold its PTY."""
    tree = ProcessTree(leader, device=None)
    await tree.scan()
    await tree.end()


def _has_open(pid: int, device: os.stat_result) -> bool:
    """Whether a process has the PTY open, as after `setsid`. Always false outside Linux."""
    for descriptor in (0, 1, 2):
        link = f"/proc/{pid}/fd/{descriptor}"
        with suppress(OSError):
            # Check the name first, to touch no hung mount. Then compare files, since containers reuse names.
            if os.readlink(link).startswith("/dev/pts/") and os.path.samestat(os.stat(link), device):
                return True
    return False


def _with_descendants(roots: set[psutil.Process]) -> set[psutil.Process]:
    found: set[psutil.Process] = set()
    for root in sorted(roots, key=lambda process: process.pid):
        if root not in found:
            with suppress(psutil.Error):
                found.update([root, *root.children(recursive=True)])
    return found


def _session_of(pid: int) -> int | None:
    with suppress(OSError):
        return os.getsid(pid)
    return None


def _is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False
