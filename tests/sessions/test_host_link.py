"""The link to a host, at moments that are too short to hit with a real one."""

import asyncio
import socket

import pytest

from termyard.core.tasks import cancel_and_wait
from termyard.host import protocol
from termyard.host.client import HostClient
from termyard.host.location import HostLocation
from termyard.sessions.host_link import HostLink
from tests.support.loop import run_async


class PairedLink(HostLink):
    """It connects to sockets whose other ends the test holds."""

    def __init__(self, folder):
        super().__init__(HostLocation(folder))
        self.host_ends = asyncio.Queue()

    async def _connect(self):
        ours, theirs = socket.socketpair()
        self.host_ends.put_nowait(await asyncio.open_unix_connection(sock=theirs))
        return (await asyncio.get_running_loop().create_unix_connection(HostClient, sock=ours))[1]

    async def _catch_up(self, client):
        return True


@pytest.mark.parametrize("from_view", [True, False])
def test_keys_for_a_connection_that_is_closing_go_to_the_next(tmp_path, from_view):
    async def scenario():
        link = PairedLink(tmp_path)
        running = asyncio.create_task(link.run())
        _, first = await link.host_ends.get()
        await link.is_settled.wait()
        link.watch(1, "terminal", None)

        link.reconnect()
        if from_view:
            link.write(1, b"keys")
        else:
            link.send(protocol.Write(terminal="terminal", data=b"keys"))

        reader, second = await link.host_ends.get()
        try:
            async with asyncio.timeout(5):
                return await reader.readuntil(
                    protocol.Write(terminal="terminal", data=b"keys").model_dump_json().encode()
                )
        finally:
            await cancel_and_wait([running])
            first.close()
            second.close()

    assert b'"attach"' in run_async(scenario())
