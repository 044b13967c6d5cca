"""`/ws`: one WebSocket per tab, for all of its terminals and events."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress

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
from termyard.transports.direct_socket import DirectSocket
from termyard.transports.gate import Entrance, caller_of
from termyard.transports.socket_messages import Hello
from termyard.transports.tab import Tab

SIGNED_OUT = 4401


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
        self._sign_ins = sign_ins

    async def serve(self, socket: WebSocket) -> None:
        direct = DirectSocket.of(socket.scope)
        tab = Tab(direct, self._roster, self._lifecycle, self._terminals)
        direct.on_binary, direct.on_text = tab.type_in, tab.obey
        await socket.accept()
        sessions, nodes = list(self._roster.shown.values()), list(self._canvas.nodes.values())
        tab.tell(Hello(version=__version__, sessions=sessions, nodes=nodes))
        unsubscribe = self._broadcast.subscribe(tab.tell)
        # Frames go straight to the tab, so all that can still be received here is the end.
        left = asyncio.create_task(socket.receive())
        signed_out = asyncio.create_task(self._sign_ins.until_signed_out(caller_of(socket).device))
        try:
            await asyncio.wait((left, signed_out), return_when=asyncio.FIRST_COMPLETED)
            if not left.done():
                direct.on_binary = direct.on_text = lambda _: None
                with suppress(WebSocketDisconnect):
                    await socket.close(SIGNED_OUT)
        finally:
            left.cancel()
            signed_out.cancel()
            unsubscribe()
            tab.leave()


def socket_transport(services: Services, _: Sequence[Operation]) -> list[Entrance]:
    return [Entrance(WebSocketRoute("/ws", services.get(Sockets).serve))]
