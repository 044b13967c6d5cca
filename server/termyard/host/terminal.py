"""One terminal: a program, the emulator that follows its output, and its viewers."""

import asyncio
import logging
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, suppress

from termyard.host.context import HostContext
from termyard.host.emulator import Emulator
from termyard.host.event_log import EventLog
from termyard.host.maintenance import IdleMaintenance
from termyard.host.program import ChildProcess, Program
from termyard.host.protocol import Appearance, HostError, Screen, TerminalState
from termyard.host.pty_io import PauseReason
from termyard.host.screens import SavedScreen, describe_screen
from termyard.host.viewers import ViewerGroup

log = logging.getLogger(__name__)

# Cancels an unfinished sequence, turns off mouse reporting and synchronized output, and hides the cursor.
AFTER_EXIT = b"\x18\x1b[?9l\x1b[?1000l\x1b[?1002l\x1b[?1003l\x1b[?1004l\x1b[?2026l\x1b[?25l"
SNAPSHOT_FAILED = b"[Termyard could not restore this screen. New output appears below.]\r\n"
# The kinds of event for the marks of OSC 133, by letter. Some shells mark a prompt with P.
MARK_KINDS = {"A": "prompt", "P": "prompt", "C": "command", "D": "result"}


class Terminal:
    def __init__(self, id: str, appearance: Appearance, context: HostContext) -> None:
        self.id = id
        self._context = context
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
        self._emulator_is_locked = False
        self._program: Program | None = None
        self._exiting = self._ended = self._closed = False
        self._events = EventLog(id, context.publish)
        self._maintenance = IdleMaintenance(context, save=self._save, compress=self._emulator.compress)
        self.viewers = ViewerGroup(self._pace, lambda: context.start(self._send_snapshot()))

    @property
    def _running(self) -> Program | None:
        return self._program if self._program and self._program.connected else None

    def state(self) -> TerminalState:
        return TerminalState(terminal=self.id, cols=self._size[0], rows=self._size[1], events=self._events.events())

    def run(self, child: ChildProcess) -> None:
        self._program = Program(child, self._context.last_key, self)
        self._events.record("start", pid=child.pid)
        self.check_exit()

    async def restore(self) -> None:
        async with self._lock_emulator():
            if saved := await asyncio.to_thread(self._context.screens.load, self.id):
                self._emulated_size = (saved.cols, saved.rows)
                self._emulator.resize(*self._emulated_size)
                await asyncio.to_thread(self._emulator.feed, saved.snapshot)
            self._emulator.feed(AFTER_EXIT)
        self._maintenance.mark_used()

    def write(self, data: bytes) -> None:
        if not (program := self._running):
            raise HostError("exited", "The program in this terminal has exited.")
        program.writer.write(data)
        program.reader.mark_keystroke()

    def write_output(self, data: bytes) -> None:
        # Viewers go first, so that an echo doesn't wait for the emulator.
        self.viewers.send_output(data)
        self._maintenance.mark_changed()
        self._emulator.feed(data)

    def write_batch(self, reads: Iterator[bytes]) -> None:
        """Feed the emulator between reads, so that the kernel can refill, then send one frame."""
        output = []
        try:
            for data in reads:
                output.append(data)
                self._emulator.feed(data)
        finally:  # A fault in the emulator must not stop the stream.
            self.viewers.send_output(b"".join(output))
            self._maintenance.mark_changed()

    def resize(self, cols: int, rows: int) -> None:
        self._size = (cols, rows)
        if program := self._running:
            program.child.resize(cols, rows)
        if not self._emulator_is_locked:
            self._resize_emulator()

    async def read_screen(self, *, scrollback: bool) -> Screen:
        async with self._lock_emulator():
            text = await asyncio.to_thread(self._emulator.text, scrollback=scrollback)
            self._maintenance.mark_used()
            return describe_screen(self._emulator, text)

    async def save(self) -> None:
        await self._maintenance.save_changes()

    async def _save(self) -> None:
        if not self._context.screens.enabled:
            return
        async with self._lock_emulator():
            screen = SavedScreen(*self._emulated_size, await asyncio.to_thread(self._emulator.snapshot))
        async with self._context.disk:
            if not self._closed:
                await asyncio.to_thread(self._context.screens.save, self.id, screen)

    def check_exit(self) -> None:
        exit_code = self._program.child.poll() if self._program and not self._exiting else None
        if self._program and exit_code is not None and not self._ended:
            self._exiting = True
            self._context.start(self._finish(self._program, exit_code))

    async def end(self) -> None:
        """Terminate the program and its process tree, without reporting an exit."""
        self._ended = True
        if program := self._program:
            await program.tree.scan()
            program.disconnect()
            await program.tree.end()
            await program.child.reap()

    async def end_keeping_screen(self) -> None:
        """End the program without its last output, with which it may leave its alternate screen."""
        if self._exiting or self._ended:
            return
        await self.end()
        async with self._lock_emulator():
            self.write_output(AFTER_EXIT)
        self.report_end()
        await self.save()

    def report_end(self) -> None:
        """Report the exit after `end`, if no program replaces this one."""
        if self._program:
            self._events.record("exit", exit_code=self._program.child.poll())

    async def close(self) -> None:
        await self.end()
        async with self._context.worker:
            if not self._closed:
                self._closed = True
                self._maintenance.stop()
                self._emulator.close()

    def _reply(self, data: bytes) -> None:
        if program := self._running:
            with suppress(HostError):  # A program that lets its input fill up is not waiting for this reply.
                program.writer.write(data)

    def _record(self, kind: str, text: str) -> None:
        if self._program:
            group = self._program.child.foreground_group() if self._program.connected else None
            self._events.record(kind, text=text, pid=group)

    def _record_mark(self, body: str) -> None:
        if self._program and (kind := MARK_KINDS.get(body[0])):
            self._events.record(kind, text=body, row=self._emulator.row_above() if kind == "command" else "")

    def _pace(self, wait: bool) -> None:
        if program := self._running:
            (program.reader.pause if wait else program.reader.resume)(PauseReason.VIEWERS)

    def _resize_emulator(self) -> None:
        if self._emulated_size != self._size:
            self._emulated_size = self._size
            self._emulator.resize(*self._size)
            self.viewers.send_size(*self._size)
            self._maintenance.mark_changed()

    async def _send_snapshot(self) -> None:
        async with self._lock_emulator():
            if not self.viewers.awaiting_snapshot:
                return  # They have detached, or shared an earlier snapshot.
            try:
                snapshot = await asyncio.to_thread(self._emulator.snapshot)
            except Exception:
                log.exception("The snapshot of %s failed", self.id)
                snapshot = SNAPSHOT_FAILED
            self.viewers.send_snapshot(snapshot, *self._emulated_size)
            self._maintenance.mark_used()

    async def _finish(self, program: Program, exit_code: int) -> None:
        await program.tree.note_leader_exit()
        async with self._lock_emulator():
            if self._ended:
                return
            try:
                self.write_output(program.disconnect() + AFTER_EXIT)
            finally:
                self._events.record("exit", exit_code=exit_code)
        await self.save()

    @asynccontextmanager
    async def _lock_emulator(self) -> AsyncIterator[None]:
        """Hold back output and resizes, so that a thread can use the emulator."""
        async with self._context.worker:
            if self._closed:
                raise HostError("not_found", "The terminal has been closed.")
            self._emulator_is_locked = True
            if program := self._running:
                program.reader.pause(PauseReason.EMULATOR)
            try:
                yield
            finally:
                self._emulator_is_locked = False
                if program:
                    program.reader.resume(PauseReason.EMULATOR)
                self._resize_emulator()
