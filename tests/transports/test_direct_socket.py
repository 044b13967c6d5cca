"""The WebSocket, at a moment that is too short to hit with a real browser."""

import asyncio
import socket

import uvicorn
from uvicorn.server import ServerState
from websockets.client import ClientProtocol
from websockets.uri import parse_uri

from termyard.transports.direct_socket import DirectSocket
from tests.support.loop import run_async


def test_the_server_can_stop_just_as_a_tab_closes():
    async def scenario():
        accepted, ended = asyncio.Event(), asyncio.Future()

        async def app(scope, receive, send):
            await receive()
            await send({"type": "websocket.accept"})
            accepted.set()
            ended.set_result(await receive())

        ours, theirs = socket.socketpair()
        with theirs:
            direct = DirectSocket(uvicorn.Config(app, log_config=None), ServerState(), {})
            await asyncio.get_running_loop().connect_accepted_socket(lambda: direct, ours)
            tab = ClientProtocol(parse_uri("ws://localhost/ws"))
            tab.send_request(tab.connect())
            theirs.sendall(b"".join(tab.data_to_send()))
            await accepted.wait()
            tab.receive_data(theirs.recv(4096))
            tab.send_close(1001)

            direct.data_received(b"".join(tab.data_to_send()))
            direct.shutdown()

            return await ended

    assert run_async(scenario())["code"] == 1001
