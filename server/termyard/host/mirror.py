"""Keeps one server's copy of the terminals' unsaved output up to date."""

import asyncio
from collections.abc import Mapping
from time import monotonic

from termyard.host.framing import FramedConnection
from termyard.host.terminal import Terminal

# A crash of the host loses at most this much output. Each round costs a message for each busy terminal.
PERIOD_SECONDS = 0.1
# A server that is this far behind gets no more until it has caught up.
MAX_UNSENT_BYTES = 1024 * 1024


class Mirror:
    def __init__(self, connection: FramedConnection, terminals: Mapping[str, Terminal]) -> None:
        self._connection = connection
        self._terminals = terminals
        self._sent_until: dict[str, int] = {}
        self._changed = dict.fromkeys(terminals)
        self._timer: asyncio.TimerHandle | None = None
        # A new server has no copy at all, so a crash of the host before the first round would lose all unsaved output.
        self.send_changes()

    def mark_changed(self, id: str) -> None:
        # What a program printed while there was no host comes all at once, and may be seconds of output.
        if (terminal := self._terminals.get(id)) and monotonic() - terminal.resumed_at < PERIOD_SECONDS:
            asyncio.get_running_loop().call_soon(self._send, id)
        else:
            self._send_later(id)

    def forget(self, id: str) -> None:
        self._sent_until.pop(id, None)

    def send_changes(self) -> None:
        changed, self._changed, self._timer = self._changed, {}, None
        for id in changed:
            self._send(id)

    def _send(self, id: str) -> None:
        transport = self._connection.transport
        if transport.is_closing() or id not in self._terminals:
            return
        has_room = transport.get_write_buffer_size() < MAX_UNSENT_BYTES
        if has_room and (news := self._terminals[id].unsaved_since(self._sent_until.get(id, 0))):
            self._sent_until[id] = news.output.start + len(news.output.data)
            self._connection.send_message(news)
        else:
            self._send_later(id)

    def _send_later(self, id: str) -> None:
        self._changed[id] = None
        if not self._timer:
            self._timer = asyncio.get_running_loop().call_later(PERIOD_SECONDS, self.send_changes)
