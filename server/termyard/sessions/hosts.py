"""The two kinds of PTY host: the current one, which is started and replaced as needed, and an old one that runs out."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Protocol

import psutil

from termyard.core.health import Health
from termyard.host import open_files, protocol
from termyard.host.client import LOST, HostClient, host_command, start_host
from termyard.host.location import LISTEN_AGAIN, HostLocation, installed_build
from termyard.host.process_tree import find_process, is_alive
from termyard.host.protocol import HANDOVER_VERSION, Event, HostError, Welcome
from termyard.sessions.host_link import UNREACHABLE, UNRESPONSIVE_PINGS, HostLink, HostState
from termyard.sessions.terminal_copies import TerminalCopies
from termyard.store.folder import DataFolder
from termyard.store.processes import find_hosts, is_locked, lock_holder

log = logging.getLogger(__name__)

# An unresponsive host is killed after this many unanswered pings. One that is only slow should get through.
FATAL_PINGS = 7
# Hosts keep dying if this many in a row have lasted less than this long.
MAX_QUICK_LOSSES, STEADY_SECONDS = 2, 10
SECURE_SECONDS = FATAL_PINGS + 5
RECALL_TRIES, RECALL_SECONDS = 25, 0.2
NOT_ANSWERING = "The terminals are not answering."
BEING_REPLACED = "Their programs keep running, and Termyard is reconnecting them."
STOP_ALL = "If this lasts, `termyard stop --all` ends them, and a new server can resume them."
KEEPS_TRYING = "Termyard keeps trying."
KEEPING_ALIVE = f"{KEEPS_TRYING} Don't stop the server: it alone keeps your programs alive."
ADOPTED = (
    "The terminal service stopped, and was replaced. Your programs kept running, but a little output or input may be "
    "missing."
)


class HostListener(Protocol):
    """What keeps the sessions in step with the hosts."""

    def hello(self) -> protocol.Hello: ...
    def apply(self, event: Event) -> None: ...
    async def replay(self, welcome: Welcome) -> None: ...
    async def restore_others(self, client: HostClient, welcome: Welcome) -> None: ...


class ListenedLink(HostLink):
    def __init__(self, location: HostLocation, health: Health) -> None:
        super().__init__(location)
        self._health = health
        self._early_events: list[Event] = []

    async def follow(self, listener: HostListener) -> None:
        self._listener = listener
        await self.run()

    async def _greet(self, client: HostClient) -> Welcome:
        """Say hello. Live events are held back until `_go_live`, so that the missed ones come first."""
        self._early_events = []
        client.on_event = self._early_events.append
        return await client.call(self._listener.hello(), Welcome)

    def _go_live(self, client: HostClient) -> None:
        for event in self._early_events:
            self._listener.apply(event)
        client.on_event, self._early_events = self._listener.apply, []


class CurrentHost(ListenedLink):
    def __init__(self, folder: DataFolder, health: Health, on_old_host: Callable[[], Awaitable[None]]) -> None:
        super().__init__(HostLocation(folder.short_path), health)
        self.copies = TerminalCopies(self._report_uncopied)
        self.process: psutil.Process | None = None
        self._folder = folder
        self._on_old_host = on_old_host
        self._has_all_ptys = self._has_tried_upgrade = False
        self._connected_at, self._quick_losses = 0.0, 0

    @property
    def keeps_dying(self) -> bool:
        return self._quick_losses >= MAX_QUICK_LOSSES

    def ask_to_listen(self) -> None:
        """Have the host recreate its lock, socket and screens, if they have been deleted."""
        with suppress(psutil.Error):
            if self.process:
                self.process.send_signal(LISTEN_AGAIN)

    async def secure_programs(self) -> None:
        """Before the server exits, replace a host that has died or hangs. The next server could not."""
        if self.copies.has_stranded or (self._has_all_ptys and self.copies.running):
            with suppress(HostError, TimeoutError):
                async with asyncio.timeout(SECURE_SECONDS):
                    await self.call(protocol.Ping(), protocol.Done)

    async def _connect(self) -> HostClient:
        await asyncio.to_thread(self._folder.shorten)
        with suppress(FileNotFoundError, ConnectionError):
            return await HostClient.connect(self.location.socket)
        # A second host beside one whose socket has been deleted would take its terminals for lost.
        if not await self._recall():
            await start_host(self.location)
        try:
            return await HostClient.connect(self.location.socket)
        except FileNotFoundError as error:
            raise ConnectionError from error

    async def _recall(self) -> bool:
        """Have a host recreate its deleted socket, and return whether it has. One of release 0.1.0 can't."""
        for _ in range(RECALL_TRIES):
            if not await asyncio.to_thread(_signal_unreachable_hosts, self.location):
                return False
            await asyncio.sleep(RECALL_SECONDS)
            if await asyncio.to_thread(self.location.socket.exists):
                return True
        return False

    async def _catch_up(self, client: HostClient) -> bool:
        client.on_unsaved, self._connected_at = self.copies.record, time.monotonic()
        if not (self.process and is_alive(self.process)):
            self.process, self._has_all_ptys = await asyncio.to_thread(self._folder.host_process), False
        welcome = await self._greet(client)
        if not (self.process and self.process.pid == welcome.pid):
            self.process, self._has_all_ptys = find_process(welcome.pid), False
        if welcome.version < HANDOVER_VERSION:
            await self._make_way(client, welcome)
            return False
        await self.copies.follow(self.location, client)
        await client.ping()
        self._has_all_ptys = not self.copies.uncopied
        if not self._has_tried_upgrade and welcome.build != await asyncio.to_thread(installed_build):
            await self._upgrade(client)
        self._has_tried_upgrade = True
        if self.copies.has_stranded:
            self._health.report("terminals.replaced", "repaired", ADOPTED)
        await self._listener.replay(welcome)
        await self._listener.restore_others(client, welcome)
        self._go_live(client)
        return True

    async def _make_way(self, client: HostClient, welcome: Welcome) -> None:
        """Move a host that can't hand over out of the way of a new one."""
        if not welcome.terminals:
            await client.shut_down_host()
        elif await asyncio.to_thread(is_locked, self.location.old.lock):
            raise HostError(UNREACHABLE, "Two older PTY hosts are running. `termyard stop --all` ends both.")
        else:
            await asyncio.to_thread(self.location.set_aside)
            await self._on_old_host()

    async def _upgrade(self, client: HostClient) -> None:
        """Have the host run the installed code. If it does, this raises, as the connection is lost."""
        self._has_tried_upgrade = True
        try:
            await start_host(self.location, only_check=True)
            await client.execute(protocol.HandOver(command=host_command(self.location)))
        except HostError as error:
            if error.code == LOST:
                raise
            log.warning("%s The terminals stay in the old one.", error)
            remedy = "Your terminals stay in the one that was running. Install Termyard again, and restart the server."
            self._health.report("terminals.upgrade", "problem", str(error), remedy)

    def _on_silence(self, missed_pings: int) -> None:
        super()._on_silence(missed_pings)
        with suppress(psutil.Error):
            if self.process and self._has_all_ptys and missed_pings == FATAL_PINGS:
                log.warning("The PTY host has not answered for %d seconds, and is being replaced.", missed_pings)
                self.process.kill()
            elif self.process and not self._has_all_ptys and missed_pings == UNRESPONSIVE_PINGS:
                self.process.resume()  # Killing it would end the programs, as it alone has their PTYs.

    def _on_change(self) -> None:
        if self.state is HostState.UNRESPONSIVE:
            self._health.report(
                "terminals", "outage", NOT_ANSWERING, BEING_REPLACED if self._has_all_ptys else STOP_ALL
            )
        elif self.error:
            remedy = KEEPING_ALIVE if self.copies.has_stranded else KEEPS_TRYING
            self._health.report("terminals", "outage", self.error, remedy)
        elif self.state is HostState.READY:
            self._health.clear("terminals")

    def _report_uncopied(self) -> None:
        self._has_all_ptys = not self.copies.uncopied
        if self.copies.uncopied:
            message = f"{open_files.describe_limit()}, so some terminals would not survive a crash of their service."
            self._health.report("terminals.copies", "problem", message, open_files.REMEDY)
        else:
            self._health.clear("terminals.copies")

    def _on_disconnect(self) -> None:
        self.copies.strand()
        self._quick_losses = self._quick_losses + 1 if time.monotonic() - self._connected_at < STEADY_SECONDS else 0


class OldHost(ListenedLink):
    """A host of release 0.1.0. It keeps the terminals that it has, gets no others, and exits with the last."""

    def __init__(self, location: HostLocation, health: Health, on_missing: Callable[[set[str]], None]) -> None:
        """`on_missing` gets the terminals that it turns out not to have."""
        super().__init__(location, health)
        self.terminals: set[str] = set()
        # Until it has answered, it may have any terminal that the current host lacks.
        self.has_answered = False
        self._on_missing = on_missing

    async def run(self) -> None:
        await super().run()
        self.has_answered = True
        self._keep_only(set())
        self._health.clear("terminals.old")
        self.is_settled.set()
        for path in (self.location.socket, self.location.lock):
            with suppress(OSError):
                await asyncio.to_thread(path.unlink)

    def finish_if_empty(self) -> None:
        """A host without terminals exits when its last connection closes."""
        if not self.terminals:
            self._is_finished = True
            self.reconnect()

    async def _connect(self) -> HostClient:
        try:
            return await HostClient.connect(self.location.socket)
        except (FileNotFoundError, ConnectionError) as error:
            self._is_finished = not await asyncio.to_thread(is_locked, self.location.lock)
            raise ConnectionError from error

    async def _catch_up(self, client: HostClient) -> bool:
        welcome = await self._greet(client)
        self.has_answered = True
        self._keep_only({state.terminal for state in welcome.terminals})
        await self._listener.replay(welcome)
        self._go_live(client)
        self._is_finished = not self.terminals
        return not self._is_finished

    def _keep_only(self, terminals: set[str]) -> None:
        missing, self.terminals = self.terminals - terminals, terminals
        if missing:
            self._on_missing(missing)

    def _on_change(self) -> None:
        if self.state is HostState.UNRESPONSIVE:
            message = "The terminals that were started by the previous version of Termyard are not answering."
            self._health.report("terminals.old", "outage", message, STOP_ALL)
        elif self.state is HostState.READY:
            self._health.clear("terminals.old")


def _signal_unreachable_hosts(location: HostLocation) -> bool:
    if location.socket.exists():
        return False
    hosts = [each for each in find_hosts(location.folder) if not lock_holder(location.old.lock, each.pid)]
    for host in hosts:
        with suppress(psutil.Error):
            host.send_signal(LISTEN_AGAIN)
    return bool(hosts)
