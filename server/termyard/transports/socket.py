"""`/ws`: one WebSocket per tab, for all of its terminals and events."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from starlette.routing import WebSocketRoute
from starlette.websockets import WebSocket, WebSocketDisconnect

from termyard import __version__
from termyard.features.access import SignIns
from termyard.features.canvas import Canvas
from termyard.features.core.broadcast import Broadcast
from termyard.features.core.module import Operation
from termyard.features.core.services import Services
from termyard.features.sessions.lifecycle import Lifecycle
from termyard.features.sessions.roster import Roster
from termyard.features.sessions.terminals import Terminals
from termyard.transports.gate import Entrance, caller_of
from termyard.transports.socket_messages import Hello
from termyard.transports.tab import Tab

SIGNED_OUT = 4401
CLOSE_SECONDS = 2


class Sockets:
    def __init__(
        self,
        roster: Roster,
        lifecycle: Lifecycle,
        terminals: Terminals,
        canvas: Canvas,
        broadcast: Broadcast,
        sign_ins: SignIns,
    ) -> None:
        self._roster = roster
        self._lifecycle = lifecycle
        self._terminals = terminals
        self._canvas = canvas
        self._broadcast = broadcast
        self._tabs: set[Tab] = set()
        sign_ins.on_sign_out.append(self._close_tabs_of)

    async def serve(self, socket: WebSocket) -> None:
        tab = Tab(self._roster, self._lifecycle, self._terminals, caller_of(socket).device)
        sessions, nodes = list(self._roster.shown.values()), list(self._canvas.nodes.values())
        tab.tell(Hello(version=__version__, sessions=sessions, nodes=nodes))
        unsubscribe = self._broadcast.subscribe(tab.tell)
        self._tabs.add(tab)
        try:
            await socket.accept()
            with suppress(WebSocketDisconnect):
                await _converse(socket, tab)
        finally:
            self._tabs.remove(tab)
            unsubscribe()
            tab.leave()

    def _close_tabs_of(self, device: str) -> None:
        for tab in self._tabs:
            if tab.device == device:
                tab.outbox.close(SIGNED_OUT)


async def _converse(socket: WebSocket, tab: Tab) -> None:
    tasks = [asyncio.create_task(_listen(socket, tab)), asyncio.create_task(tab.outbox.deliver(socket))]
    ends: list[asyncio.Future[Any]] = [*tasks, tab.outbox.close_code]
    try:
        ended, _ = await asyncio.wait(ends, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
    if code := ended.pop().result():
        with suppress(TimeoutError):
            await asyncio.wait_for(socket.close(code), CLOSE_SECONDS)


async def _listen(socket: WebSocket, tab: Tab) -> None:
    while (message := await socket.receive())["type"] == "websocket.receive":
        if (frame := message.get("bytes")) is not None:
            tab.type_in(frame)
        else:
            await tab.obey(message["text"])


def socket_transport(services: Services, _: Sequence[Operation]) -> list[Entrance]:
    return [Entrance(WebSocketRoute("/ws", services.get(Sockets).serve))]
