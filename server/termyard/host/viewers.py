"""Flow control between a program and its viewers.

The fastest viewer sets the program's pace, so it misses nothing and Ctrl-C shows at once. A stalled viewer is not
waited for. One that falls far behind is skipped, and gets a new snapshot when it has drained.
"""

import asyncio
from collections.abc import Callable

from termyard.host.framing import DATA, FramedConnection
from termyard.host.protocol import Reset, Size

# The program pauses at this much unacked output. A slow link must still deliver that after Ctrl-C.
WINDOW_BYTES = 128 * 1024
# Clients ack every 32 KiB, so that much may stay unacked for ever.
ACK_BYTES = 32 * 1024
# The longest pause for a full window. So no program is slowed below about 100 kB/s.
STALL_SECONDS = 0.3
# A snapshot with full scrollback is about this size, so beyond it a new one is cheaper.
MAX_BEHIND_BYTES = 1024 * 1024


class Viewer:
    """One browser view of a terminal, with its unacked output."""

    def __init__(self, wire: FramedConnection, view: int, terminal: str) -> None:
        self.wire = wire
        self.view = view
        self.terminal = terminal
        self.unacked = 0
        self.sent_since_snapshot = 0
        self.stalled = False

    @property
    def behind(self) -> int:
        """Unacked live output. The snapshot is excluded, or a slow link would never catch up."""
        return min(self.unacked, self.sent_since_snapshot)


class ViewerGroup:
    def __init__(self, on_pace: Callable[[bool], None], on_snapshot_needed: Callable[[], None]) -> None:
        """`on_pace` gets True to pause the program, and False to resume it."""
        self._on_pace = on_pace
        self._on_snapshot_needed = on_snapshot_needed
        self._live: set[Viewer] = set()
        self._skipped: set[Viewer] = set()
        self.awaiting_snapshot: set[Viewer] = set()
        self._stall_timer: asyncio.TimerHandle | None = None

    def add(self, viewer: Viewer) -> None:
        self.awaiting_snapshot.add(viewer)
        self._on_snapshot_needed()

    def remove(self, viewer: Viewer) -> None:
        for group in (self._live, self._skipped, self.awaiting_snapshot):
            group.discard(viewer)
        self._pace()

    def remove_all(self) -> set[Viewer]:
        everyone = self._live | self._skipped | self.awaiting_snapshot
        for viewer in everyone:
            self.remove(viewer)
        return everyone

    def start_again(self) -> None:
        for viewer in self.remove_all():
            self.add(viewer)

    def send_snapshot(self, snapshot: bytes, cols: int, rows: int) -> None:
        while self.awaiting_snapshot:
            viewer = self.awaiting_snapshot.pop()
            viewer.wire.send_message(Reset(view=viewer.view, cols=cols, rows=rows))
            viewer.wire.send(DATA, viewer.view, snapshot)
            viewer.unacked += len(snapshot)
            viewer.sent_since_snapshot = 0
            self._live.add(viewer)
        self._pace()

    def send_size(self, cols: int, rows: int) -> None:
        """Announce a resize and queue snapshots, since viewers rewrap lines differently from the emulator."""
        while self._live:
            viewer = self._live.pop()
            viewer.wire.send_message(Size(view=viewer.view, cols=cols, rows=rows))
            if viewer.unacked < WINDOW_BYTES:
                self.add(viewer)
            else:
                self._skipped.add(viewer)
        self._pace()

    def send_output(self, data: bytes) -> None:
        is_full = False
        for viewer in self._live:
            viewer.wire.send(DATA, viewer.view, data)
            viewer.unacked += len(data)
            viewer.sent_since_snapshot += len(data)
            is_full |= viewer.unacked >= WINDOW_BYTES
        if is_full:
            self._skipped |= {viewer for viewer in self._live if viewer.behind > MAX_BEHIND_BYTES}
            self._live -= self._skipped
            self._pace()

    def ack(self, viewer: Viewer, count: int) -> None:
        viewer.unacked = max(0, viewer.unacked - count)
        if viewer.unacked <= ACK_BYTES:
            viewer.stalled = False
            if viewer in self._skipped:
                self._skipped.remove(viewer)
                self.add(viewer)
        if self._stall_timer:
            self._pace()

    def _pace(self) -> None:
        least_behind = min((viewer.behind for viewer in self._live if not viewer.stalled), default=0)
        if self._stall_timer is None and least_behind >= WINDOW_BYTES:
            self._stall_timer = asyncio.get_running_loop().call_later(STALL_SECONDS, self._stop_waiting)
            self._on_pace(True)
        elif self._stall_timer and least_behind <= WINDOW_BYTES - ACK_BYTES:
            self._stall_timer.cancel()
            self._stall_timer = None
            self._on_pace(False)

    def _stop_waiting(self) -> None:
        for viewer in self._live:
            viewer.stalled = True
        self._pace()
