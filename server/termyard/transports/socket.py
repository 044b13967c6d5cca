"""`/ws`: one WebSocket per tab, for all of its terminals and events."""

import asyncio
from contextlib import suppress

from starlette.routing import WebSocketRoute
from starlette.websockets import WebSocket, WebSocketDisconnect

from termyard import __version__
from termyard.features.access.presence import Presence
from termyard.features.access.sign_ins import SignIns
from termyard.features.canvas.board import Board
from termyard.features.core.broadcast import Broadcast
from termyard.features.core.product import Product
from termyard.features.elsewhere import Elsewhere
from termyard.features.links.links import Links
from termyard.features.projects import Projects
from termyard.model.base import Output
from termyard.model.machines import LOCAL
from termyard.transports.direct_socket import DirectSocket
from termyard.transports.gate import Entrance, Transport, caller_of
from termyard.transports.socket_messages import Hello
from termyard.transports.tab import Tab, TabServices

SIGNED_OUT = 4401
# A browser insists that one of its subprotocols is chosen, so the page offers this one beside its secret.
PROTOCOL = "termyard"


class Sockets(Transport):
    def __init__(
        self,
        product: Product,
        services: TabServices,
        board: Board,
        projects: Projects,
        links: Links,
        broadcast: Broadcast,
        sign_ins: SignIns,
        presence: Presence,
    ) -> None:
        self._product = product
        self._links = links
        self._services = services
        self._board = board
        self._projects = projects
        self._broadcast = broadcast
        self._sign_ins = sign_ins
        self._presence = presence

    def entrances(self) -> list[Entrance]:
        return [Entrance(WebSocketRoute("/ws", self._serve))]

    async def _serve(self, socket: WebSocket) -> None:
        with self._presence.counting(caller_of(socket).device):
            await self._converse(socket)

    async def _converse(self, socket: WebSocket) -> None:
        direct = DirectSocket.of(socket.scope)
        tab = Tab(direct, self._services)
        direct.on_binary, direct.on_text = tab.type_in, tab.obey
        await socket.accept(PROTOCOL if PROTOCOL in socket.scope["subprotocols"] else None)
        # A hub asks for this machine's own things alone, so that two hubs can have each other.
        elsewhere = Elsewhere() if socket.query_params.get("machine") == LOCAL else self._services.elsewhere

        def tell(message: Output) -> None:
            tab.tell(elsewhere.complete(message))

        tell(self._hello())
        subscriptions = [each.subscribe(tell) for each in (self._broadcast, elsewhere.broadcast)]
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
            for unsubscribe in subscriptions:
                unsubscribe()
            tab.leave()

    def _hello(self) -> Hello:
        return Hello(
            version=__version__,
            modules=list(self._product.modules),
            sessions=list(self._services.roster.shown.values()),
            nodes=list(self._board.nodes.values()),
            projects=self._projects.all,
            links=self._links.shown,
        )
