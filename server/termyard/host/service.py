"""The host's terminals: starting, adopting and closing them, and handing them over."""

import asyncio
import logging
import os
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path
from typing import Protocol
from weakref import WeakValueDictionary

from termyard.host import open_files, protocol
from termyard.host.context import HostContext
from termyard.host.descriptors import Descriptor, DescriptorChannel
from termyard.host.mirror import Mirror
from termyard.host.program import PtyLeader
from termyard.host.protocol import Appearance, Event, HostError, Message
from termyard.host.screens import ScreenFiles
from termyard.host.terminal import Terminal, TerminalImage

log = logging.getLogger(__name__)

# A folder on a network mount that has hung would hold a start up for ever.
SPAWN_SECONDS = 30
# A close is answered after this, even if the disk has yet to take the screen.
DISK_SECONDS = 10
# An adopted program is not the host's child, so no signal tells of its exit.
ADOPTED_POLL_SECONDS = 0.5

# Runs the next host in this process, with these terminals.
ExecSuccessor = Callable[[protocol.Command, int, Sequence[TerminalImage]], None]


class Client(Protocol):
    """A connection to the host."""

    is_welcomed: bool
    mirror: Mirror | None

    def send_message(self, message: Message, stream: int = 0) -> None: ...


class Host:
    """All terminals and connections. It exits when it has neither."""

    def __init__(self, screens: Path, build: str, file_limit: int, exec_successor: ExecSuccessor) -> None:
        self.terminals: dict[str, Terminal] = {}
        self.clients: set[Client] = set()
        self.channels: list[DescriptorChannel] = []
        self.context = HostContext(ScreenFiles(screens), self._publish, self._share, self._mirror_soon)
        self.finished = asyncio.Event()
        # No server is welcomed while terminals move in or out.
        self.handover = asyncio.Lock()
        self._build = build
        self._file_limit = file_limit
        self._exec_successor = exec_successor
        self._offered: dict[str, Descriptor] = {}
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._active_changes = 0
        self._adopted_timer: asyncio.TimerHandle | None = None

    def find(self, id: str) -> Terminal:
        if id not in self.terminals:
            raise HostError("not_found", "That terminal has been closed.")
        return self.terminals[id]

    def welcome(self, hello: protocol.Hello) -> protocol.Welcome:
        self.context.last_sequence = max(self.context.last_sequence, hello.last_sequence)
        self.context.screens.enabled = hello.save_screens
        if not hello.save_screens:
            self.context.start(self._delete_screens())
        terminals = [terminal.state() for terminal in self.terminals.values()]
        return protocol.Welcome(version=protocol.VERSION, build=self._build, pid=os.getpid(), terminals=terminals)

    async def spawn(self, request: protocol.Spawn) -> None:
        id, size = request.terminal, (request.appearance.cols, request.appearance.rows)
        async with self._changing(id):
            if not ((previous := self.terminals.get(id)) and previous.is_running):
                open_files.require_room_for_terminal(sum(each.is_running for each in self.terminals.values()))
            if previous:
                await previous.end()
            try:
                leader = await self._start_program(request.command, *size)
            except HostError:
                if previous:
                    previous.report_exit()
                raise
            if id not in self.terminals:
                self._add(id, request.appearance).restore()
            await self.terminals[id].run(leader, *size, shows_earlier_output=request.shows_earlier_output)

    async def restore(self, request: protocol.Restore) -> None:
        async with self._changing(id := request.terminal):
            for channel in self.channels:
                channel.receive_all()  # The descriptor was sent before this request.
            offer = self._offered.pop(id, None)
            if id not in self.terminals:
                terminal = self._add(id, request.appearance)
                terminal.has_unreported_exit = request.has_unreported_exit
                adopted = PtyLeader(offer.pid, offer.fd, is_adopted=True) if offer and offer.fd is not None else None
                terminal.restore(request.unsaved, adopted)
                self._watch_adopted()
            elif offer:
                offer.close()

    def accept_offer(self, descriptor: Descriptor) -> None:
        if earlier := self._offered.get(descriptor.terminal):
            earlier.close()
        self._offered[descriptor.terminal] = descriptor

    async def end(self, id: str) -> None:
        async with self._changing(id):
            await self.find(id).end_keeping_screen()

    async def close(self, request: protocol.Close) -> None:
        is_ended, is_done = asyncio.Event(), asyncio.Event()

        async def close() -> None:
            try:
                async with self._changing(request.terminal):
                    if terminal := self.terminals.get(request.terminal):
                        terminal.viewers.remove_all()
                        await terminal.end()
                        self._remove(terminal.id)
                    is_ended.set()
                    await self._put_away(request, terminal)
            finally:
                is_ended.set()
                is_done.set()

        self.context.start(close())
        await is_ended.wait()
        with suppress(TimeoutError):
            async with asyncio.timeout(DISK_SECONDS):
                await is_done.wait()

    async def shut_down(self) -> None:
        terminals = list(self.terminals.values())
        await asyncio.gather(*(terminal.save() for terminal in terminals), return_exceptions=True)
        await asyncio.gather(*(terminal.end() for terminal in terminals), return_exceptions=True)
        self.finished.set()

    async def terminate(self) -> None:
        """Exit, and leave the programs to the next host if a server holds their PTYs. Otherwise end them."""
        if not any(channel.is_open for channel in self.channels):
            await self.shut_down()
            return
        async with AsyncExitStack() as stack:
            for image in await self._freeze(stack):
                with suppress(OSError):
                    await asyncio.to_thread(self.context.screens.save, image.id, image.screen)
            self.finished.set()
            await asyncio.Future()  # No more output may be read.

    async def hand_over(self, command: protocol.Command) -> None:
        async with AsyncExitStack() as stack:
            images = await self._freeze(stack)
            try:
                self._exec_successor(command, self.context.last_sequence, images)
            except OSError as error:
                raise HostError("handover_failed", f"The new PTY host could not be run: {error.strerror}.") from None

    async def take_over(self, images: AsyncIterator[TerminalImage]) -> None:
        async with self.handover:
            async for image in images:
                self._add(image.id, image.appearance).take_over(image)
        self._watch_adopted()

    def save_all_again(self) -> None:
        for terminal in self.terminals.values():
            terminal.save_again()

    def check_exits(self) -> None:
        for terminal in self.terminals.values():
            terminal.check_exit()

    def finish_if_unused(self) -> None:
        if not (self.terminals or self.clients or self._active_changes or self.handover.locked()):
            self.finished.set()

    def _add(self, id: str, appearance: Appearance) -> Terminal:
        self.terminals[id] = Terminal(id, appearance, self.context)
        return self.terminals[id]

    def _remove(self, id: str) -> None:
        del self.terminals[id]
        for client in self.clients:
            if client.mirror:
                client.mirror.forget(id)

    async def _start_program(self, command: protocol.Command, cols: int, rows: int) -> PtyLeader:
        starting = asyncio.ensure_future(asyncio.to_thread(PtyLeader.spawn, command, cols, rows, self._file_limit))
        await asyncio.wait([starting], timeout=SPAWN_SECONDS)
        if starting.done():
            return starting.result()

        async def kill_when_started() -> None:
            await (await starting).kill()

        self.context.start(kill_when_started())
        raise HostError("spawn_failed", f"It did not start in {SPAWN_SECONDS} s. Its folder's disk may have hung.")

    async def _put_away(self, request: protocol.Close, terminal: Terminal | None) -> None:
        if terminal:
            try:
                if request.keeps_screen:
                    await terminal.save()
            finally:
                await terminal.close()
        if not request.keeps_screen:
            async with self.context.disk:
                await asyncio.to_thread(self.context.screens.delete, request.terminal)

    async def _freeze(self, stack: AsyncExitStack) -> list[TerminalImage]:
        """Stop all output until `stack` closes. Nothing else has run since the images that this returns."""
        await stack.enter_async_context(self.handover)
        for lock in list(self._locks.values()):
            await stack.enter_async_context(lock)
        for terminal in list(self.terminals.values()):
            await terminal.is_restored.wait()
        await stack.enter_async_context(self.context.turns.take_all())
        # Running programs go last, to wait the least.
        terminals = sorted(self.terminals.values(), key=lambda terminal: terminal.is_running)
        frozen = [await terminal.freeze(stack) for terminal in terminals]
        await stack.enter_async_context(self.context.disk)
        return [image() for image in frozen]

    def _watch_adopted(self) -> None:
        def check() -> None:
            self._adopted_timer = None
            if adopted := [terminal for terminal in self.terminals.values() if terminal.has_adopted_program]:
                self._watch_adopted()
            for terminal in adopted:
                terminal.check_exit()

        if not self._adopted_timer:
            self._adopted_timer = asyncio.get_running_loop().call_later(ADOPTED_POLL_SECONDS, check)

    @asynccontextmanager
    async def _changing(self, id: str) -> AsyncIterator[None]:
        """Serialize the spawns and closes of one terminal."""
        self._active_changes += 1
        try:
            async with self._locks.setdefault(id, asyncio.Lock()):
                yield
        finally:
            self._active_changes -= 1
            self.finish_if_unused()

    def _publish(self, event: Event) -> None:
        for client in self.clients:
            if client.is_welcomed:
                client.send_message(event)

    def _share(self, descriptor: Descriptor) -> None:
        for channel in self.channels:
            channel.send(descriptor)

    def _mirror_soon(self, id: str) -> None:
        for client in self.clients:
            if client.mirror:
                client.mirror.mark_changed(id)

    async def _delete_screens(self) -> None:
        async with self.context.disk:
            await asyncio.to_thread(self.context.screens.delete_all)
