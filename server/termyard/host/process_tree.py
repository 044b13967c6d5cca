"""Finds and terminates all processes that a terminal started."""

import asyncio
import math
import os
import signal
import time
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from contextlib import suppress

import psutil

# Each signal with its grace period in seconds. An agent uses the first to finish its transcript.
ESCALATION = ((signal.SIGHUP, 1.0), (signal.SIGTERM, 1.0), (signal.SIGKILL, 1.0), (signal.SIGKILL, 1.0))
POLL_SECONDS = 0.01

# A file's device and inode. Its name is not enough, since containers reuse the names of PTYs.
FileId = tuple[int, int]


class ProcessTable:
    """The machine's live processes, except those in `skipped_sessions`. Reading it blocks."""

    def __init__(self, skipped_sessions: Container[int]) -> None:
        self.processes: dict[int, psutil.Process] = {}
        self.by_parent: defaultdict[int, list[int]] = defaultdict(list)
        self.by_session: defaultdict[int, list[int]] = defaultdict(list)
        self.by_terminal: defaultdict[FileId | None, list[int]] = defaultdict(list)
        for pid in psutil.pids():
            with suppress(psutil.Error, OSError):
                if (session := os.getsid(pid)) not in skipped_sessions:
                    self._add(psutil.Process(pid), session)

    def with_descendants(self, roots: Iterable[int]) -> set[psutil.Process]:
        found: dict[int, psutil.Process] = {}
        queue = list(roots)
        while queue:
            if (pid := queue.pop()) not in found:
                found[pid] = self.processes[pid]
                queue += self.by_parent[pid]
        return set(found.values())

    def _add(self, process: psutil.Process, session: int) -> None:
        with process.oneshot():
            if process.status() != psutil.STATUS_ZOMBIE:
                self.by_parent[process.ppid()].append(process.pid)
                self.processes[process.pid] = process
                self.by_session[session].append(process.pid)
                for terminal in _terminals_of(process.pid):
                    self.by_terminal[terminal].append(process.pid)


class ProcessScanner:
    """Reads the process table once for all who ask at the same time, so that closing many terminals takes one scan."""

    def __init__(self) -> None:
        self._lock = asyncio.Lock()
        self._read_at = -math.inf
        # The sessions of the terminals that go on running. Reading them would make each close cost more with each.
        self.skipped_sessions: set[int] = set()

    async def read(self) -> ProcessTable:
        asked_at = time.monotonic()
        async with self._lock:
            if self._read_at < asked_at:
                read_at, skipped = time.monotonic(), frozenset(self.skipped_sessions)
                self._table, self._read_at = await asyncio.to_thread(ProcessTable, skipped), read_at
            return self._table


class ProcessTree:
    """The processes in a terminal's session, those that have its PTY open, and their descendants.

    A fully detached daemon, such as the user's tmux server or ssh-agent, is left alone. So is another terminal's
    session.
    """

    def __init__(self, leader: int, device: FileId | None, scanner: ProcessScanner) -> None:
        self._session = leader
        self._scanner = scanner
        # None once the PTY is closed, since its number may be reused.
        self.device = device
        self.members: set[psutil.Process] = set()
        self.leader_is_gone = False

    async def scan(self) -> None:
        """Record the members now, while dying parents still lead to their children."""
        self._scanner.skipped_sessions.discard(self._session)
        table = await self._scanner.read()
        roots = {each.pid for each in self.members if table.processes.get(each.pid) == each}
        in_session = table.by_session[self._session]
        # Once the session is empty, its id may be reused.
        if not self.leader_is_gone or roots.intersection(in_session):
            roots.update(in_session)
        self.members = table.with_descendants(roots.union(table.by_terminal[self.device]))

    async def note_leader_exit(self) -> None:
        await self.scan()
        self.leader_is_gone = True

    async def end(self) -> None:
        for number, seconds in ESCALATION:
            if not self.members:
                return
            for process in self.members:
                with suppress(psutil.Error):
                    process.send_signal(number)
                    process.resume()  # A stopped job can't act on the signal.
            deadline = time.monotonic() + seconds
            while any(map(is_alive, self.members)) and time.monotonic() < deadline:  # noqa: ASYNC110 (not our children)
                await asyncio.sleep(POLL_SECONDS)
            await self.scan()


async def terminate_trees(leaders: Iterable[int]) -> None:
    """Terminate trees from a process that doesn't hold their PTYs."""

    async def terminate(tree: ProcessTree) -> None:
        await tree.scan()
        await tree.end()

    scanner = ProcessScanner()
    await asyncio.gather(*(terminate(ProcessTree(leader, None, scanner)) for leader in leaders))


def file_id(path: str | bytes) -> FileId:
    found = os.stat(path)
    return found.st_dev, found.st_ino


def find_process(pid: int) -> psutil.Process | None:
    with suppress(psutil.Error):
        return psutil.Process(pid)
    return None


def is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def _terminals_of(pid: int) -> Iterator[FileId]:
    """Yield the PTYs that a process has as standard streams, as after `setsid`. Outside Linux there are none."""
    for descriptor in (0, 1, 2):
        link = f"/proc/{pid}/fd/{descriptor}"
        with suppress(OSError):
            if os.readlink(link).startswith("/dev/pts/"):  # The name is checked first, to touch no hung mount.
                yield file_id(link)
