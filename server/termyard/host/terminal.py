"""One terminal: a program, the emulator that follows its output, and its viewers."""

import asyncio
import logging
import math
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from time import monotonic

from termyard.host.context import HostContext
from termyard.host.descriptors import Descriptor
from termyard.host.emulator import Emulator
from termyard.host.event_log import EventLog
from termyard.host.maintenance import IdleMaintenance
from termyard.host.program import Program, ProgramImage, PtyLeader
from termyard.host.protocol import Appearance, Event, HostError, Message, Output, Screen, TerminalState, Unsaved
from termyard.host.pty_io import PauseReason
from termyard.host.restoring import AFTER_EXIT, make_room, replay
from termyard.host.screens import SavedScreen, describe_screen
from termyard.host.unsaved import UnsavedOutput
from termyard.host.viewers import ViewerGroup

log = logging.getLogger(__name__)

SNAPSHOT_FAILED = b"[Termyard could not restore this screen. New output appears below.]\r\n"
# The kinds of event for the marks of OSC 133, by letter. Some shells mark a prompt with P.
MARK_KINDS = {"A": "prompt", "P": "prompt", "C": "command", "D": "result"}


class TerminalImage(Message):
    """A terminal as one host hands it to the next. Like the protocol, this may only gain fields with defaults."""

    id: str
    appearance: Appearance
    screen: SavedScreen
    unsaved: Output
    events: list[Event]
    program: ProgramImage | None


class Terminal:
    def __init__(self, id: str, appearance: Appearance, context: HostContext) -> None:
        self.id = id
        self._context = context
        self._appearance = appearance
        self._size = self._emulated_size = (appearance.cols, appearance.rows)
        self._emulator = Emulator(
            *self._size,
            foreground=appearance.foreground,
            background=appearance.background,
            on_reply=self._reply,
            on_report=lambda body: self._record("report", body),
            on_title=lambda title: self._record("title", title),
            on_mark=self._record_mark,
        )
        self._emulator_lock = asyncio.Lock()
        self._slow_work_lock = asyncio.Lock()
        self.is_restored = asyncio.Event()
        # When this host began to read a program that it got from another.
        self.resumed_at = -math.inf
        self._program: Program | None = None
        # Old output must not be answered or reported again.
        self._is_replaying = False
        self._is_blank = True
        self._is_closed = False
        self.has_unreported_exit = False
        self._events = EventLog(id, context)
        self._unsaved = UnsavedOutput()
        self._maintenance = IdleMaintenance(
            context, save=self._save, compress=self._emulator.compress, take_turn=self._take_turn
        )
        self.viewers = ViewerGroup(self._pace, lambda: context.start(self._send_snapshot()))

    @property
    def _running(self) -> Program | None:
        return self._program if self._program and self._program.is_connected else None

    @property
    def is_running(self) -> bool:
        return self._running is not None

    @property
    def descriptor(self) -> Descriptor | None:
        return Descriptor(self.id, program.leader.pid, program.leader.fd) if (program := self._running) else None

    @property
    def has_adopted_program(self) -> bool:
        return self._running is not None and self._running.leader.is_adopted

    def state(self) -> TerminalState:
        (cols, rows), pid = self._size, self._running.leader.pid if self._running else None
        return TerminalState(terminal=self.id, cols=cols, rows=rows, events=self._events.events(), pid=pid)

    def restore(self, unsaved: Output | None = None, adopted: PtyLeader | None = None) -> None:
        """Load the saved screen in the background. An adopted program takes keys meanwhile."""
        self._context.start(self._restore(None, unsaved, self._connect(adopted) if adopted else None))

    def take_over(self, image: TerminalImage) -> None:
        self._events.replace(image.events)
        if old := image.program:
            self._connect(PtyLeader(old.pid, old.fd, is_adopted=old.is_adopted)).take_over(old)
        self._context.start(self._restore(image.screen, image.unsaved, None))

    async def run(self, leader: PtyLeader, cols: int, rows: int, *, shows_earlier_output: bool) -> None:
        """Start a program below any earlier output. The previous one must have ended."""
        self._program = None
        self.resize(cols, rows)
        async with self._lock_emulator():
            if not self._is_blank:
                try:
                    for data in make_room(self._emulator, *self._emulated_size, keep_in_view=shows_earlier_output):
                        self._note_output(data)
                except Exception:
                    log.exception("The screen of %s could not be reset", self.id)
            self._is_blank, self.has_unreported_exit = False, True
            self._events.replace([])
            self._connect(leader)
            self._events.record("start", pid=leader.pid)
            self.viewers.start_again()
        self.check_exit()

    def write(self, data: bytes) -> None:
        if not (program := self._running):
            raise HostError("exited", "The program in this terminal has exited.")
        program.writer.write(data)
        program.reader.mark_keystroke()

    def write_output(self, data: bytes) -> None:
        # Viewers go first, so that an echo doesn't wait for the emulator.
        self.viewers.send_output(data)
        self._note_output(data)
        self._emulator.feed(data)

    def write_batch(self, reads: Iterator[bytes]) -> None:
        """Feed the emulator between reads, so that the kernel can refill, then send one frame."""
        output = []
        try:
            for data in reads:
                output.append(data)
                self._emulator.feed(data)
        finally:  # A fault in the emulator must not stop the stream.
            self.viewers.send_output(data := b"".join(output))
            self._note_output(data)

    def resize(self, cols: int, rows: int) -> None:
        self._size = (cols, rows)
        if program := self._running:
            program.leader.resize(cols, rows)
        if not self._emulator_lock.locked():
            self._resize_emulator()

    async def read_screen(self, *, scrollback: bool) -> Screen:
        async with self._lock_emulator(is_slow=scrollback):
            if not scrollback:
                return describe_screen(self._emulator, self._emulator.text(scrollback=False))
            self._maintenance.mark_used()
            return describe_screen(self._emulator, await asyncio.to_thread(self._emulator.text, scrollback=True))

    def unsaved_since(self, position: int) -> Unsaved | None:
        """Return the news for the server's copy, or None while the emulator is busy."""
        if self._emulator_lock.locked() or not self.is_restored.is_set():
            return None
        return Unsaved(terminal=self.id, output=self._output_since(position), saved=self._unsaved.start)

    async def save(self) -> None:
        await self._maintenance.save_changes()

    def save_again(self) -> None:
        self._maintenance.mark_changed()

    def check_exit(self) -> None:
        if (program := self._program) and not program.is_exiting and program.leader.has_exited():
            program.is_exiting = True
            self._context.start(self._finish(program))

    async def end(self) -> None:
        """Terminate the program and its process tree, without reporting an exit."""
        if self._program:
            await self._program.end()

    async def end_keeping_screen(self) -> None:
        """End the program without its last output, with which it may leave its alternate screen."""
        if self.has_unreported_exit:
            await self.end()
            async with self._lock_emulator():
                self.write_output(AFTER_EXIT)
            self.report_exit()
            self._context.start(self.save())

    def report_exit(self) -> None:
        if self.has_unreported_exit:
            self.has_unreported_exit = False
            self._events.record("exit", exit_code=self._program.leader.exit_code if self._program else None)

    async def close(self) -> None:
        """Free the emulator. The program must have ended."""
        with suppress(HostError):
            async with self._lock_emulator():
                self._is_closed = True
                self._maintenance.stop()
                self._emulator.close()

    async def freeze(self, stack: AsyncExitStack) -> Callable[[], TerminalImage]:
        """Hold back output until `stack` closes, and return what gives the image. The caller has all turns."""
        await stack.enter_async_context(self._hold_output())
        screen = SavedScreen(*self._emulated_size, await self._snapshot(), self._unsaved.end)
        return lambda: TerminalImage(
            id=self.id,
            appearance=self._appearance.model_copy(update={"cols": self._size[0], "rows": self._size[1]}),
            screen=screen,
            unsaved=self._output_since(0),
            events=self._events.events(),
            program=self._program and self._program.image(),
        )

    def _connect(self, leader: PtyLeader) -> Program:
        def release() -> None:
            self._context.share(Descriptor(self.id, leader.pid, None))

        program = self._program = Program(leader, self._context, self, release)
        if descriptor := self.descriptor:
            self.has_unreported_exit = True
            leader.resize(*self._size)
            self._context.share(descriptor)
            if not self.is_restored.is_set():
                program.reader.pause(PauseReason.RESTORING)
        return program

    async def _restore(self, saved: SavedScreen | None, unsaved: Output | None, adopted: Program | None) -> None:
        try:
            saved = saved or await asyncio.to_thread(self._context.screens.load, self.id)
            self._unsaved = UnsavedOutput(saved.position if saved else 0)
            if unsaved and unsaved.data and unsaved.start + len(unsaved.data) >= self._unsaved.end:
                self._unsaved.merge(unsaved)
                self._maintenance.mark_changed()
            if saved or unsaved or adopted:
                await self._replay(saved, unsaved)
        finally:
            self.is_restored.set()
            if program := self._running:
                program.reader.resume(PauseReason.RESTORING)
                self.resumed_at = monotonic()
        self._context.mirror_soon(self.id)
        self.check_exit()
        if adopted:
            await adopted.make_redraw(lambda: self._size)

    async def _replay(self, saved: SavedScreen | None, unsaved: Output | None) -> None:
        async with self._take_turn(), self._hold_output():
            self._is_replaying, self._is_blank = True, False
            try:
                await asyncio.to_thread(replay, self._emulator, saved, unsaved, *self._emulated_size)
                if not self._running:
                    self._emulator.feed(AFTER_EXIT)
            finally:
                self._is_replaying = False
        self._maintenance.mark_used()

    def _note_output(self, data: bytes) -> None:
        self._unsaved.append(data)
        self._maintenance.mark_changed()
        self._context.mirror_soon(self.id)

    def _output_since(self, position: int) -> Output:
        data = self._unsaved.since(position)
        return Output(start=self._unsaved.end - len(data), data=data, modes=self._emulator.input_modes())

    async def _save(self) -> None:
        if not self._context.screens.enabled:
            return
        async with self._lock_emulator(is_slow=True):
            snapshot = await asyncio.to_thread(self._emulator.snapshot)
            screen = SavedScreen(*self._emulated_size, snapshot, self._unsaved.end)
        async with self._context.disk:
            if not self._is_closed:
                await asyncio.to_thread(self._context.screens.save, self.id, screen)
        self._unsaved.drop_before(screen.position)
        self._context.mirror_soon(self.id)

    def _reply(self, data: bytes) -> None:
        if (program := self._running) and not self._is_replaying:
            with suppress(HostError):  # A program that lets its input fill up is not waiting for this reply.
                program.writer.write(data)

    def _record(self, kind: str, text: str) -> None:
        if self._program and not self._is_replaying:
            self._events.record(kind, text=text, pid=self._program.leader.foreground_group())

    def _record_mark(self, body: str) -> None:
        if self._program and not self._is_replaying and (kind := MARK_KINDS.get(body[0])):
            self._events.record(kind, text=body, row=self._emulator.row_above() if kind == "command" else "")

    def _pace(self, wait: bool) -> None:
        if program := self._running:
            (program.reader.pause if wait else program.reader.resume)(PauseReason.VIEWERS)

    def _resize_emulator(self) -> None:
        if self._emulated_size != self._size and not self._is_closed:
            self._emulated_size = self._size
            self._emulator.resize(*self._size)
            self.viewers.send_size(*self._size)
            self._maintenance.mark_changed()

    async def _snapshot(self) -> bytes:
        try:
            return await asyncio.to_thread(self._emulator.snapshot)
        except Exception:
            log.exception("The snapshot of %s failed", self.id)
            return SNAPSHOT_FAILED

    async def _send_snapshot(self) -> None:
        async with self._lock_emulator(is_slow=True):
            if self.viewers.awaiting_snapshot:  # Otherwise they have detached, or shared an earlier snapshot.
                self.viewers.send_snapshot(await self._snapshot(), *self._emulated_size)
                self._maintenance.mark_used()

    async def _finish(self, program: Program) -> None:
        await program.tree.note_leader_exit()
        async with self._lock_emulator():
            if program.is_ended:
                return
            try:
                self.write_output(program.disconnect() + AFTER_EXIT)
            finally:
                self.report_exit()
        await self.save()

    @asynccontextmanager
    async def _lock_emulator(self, *, is_slow: bool = False) -> AsyncIterator[None]:
        """Wait for the emulator. Slow work also waits for its turn, and may use a thread."""
        await self.is_restored.wait()
        async with self._take_turn() if is_slow else AsyncExitStack(), self._hold_output():
            yield

    @asynccontextmanager
    async def _take_turn(self) -> AsyncIterator[None]:
        """Wait for this terminal's other slow work first, so that it never takes up two places."""
        async with self._slow_work_lock, self._context.turns.take():
            yield

    @asynccontextmanager
    async def _hold_output(self) -> AsyncIterator[None]:
        """Hold back output and resizes."""
        async with self._emulator_lock:
            if self._is_closed:
                raise HostError("not_found", "The terminal has been closed.")
            if program := self._running:
                program.reader.pause(PauseReason.EMULATOR)
            try:
                yield
            finally:
                if program:
                    program.reader.resume(PauseReason.EMULATOR)
                self._resize_emulator()
