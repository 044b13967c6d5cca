"""Reaching the host of a data folder, and starting one when there is none."""

import asyncio
import sys
from asyncio.subprocess import DEVNULL, PIPE
from collections.abc import Callable
from contextlib import suppress

from termyard.host.client import HostClient
from termyard.host.location import HostLocation
from termyard.host.protocol import Event, Hello, HostError, Welcome

START_SECONDS = 30
RETRY_SECONDS = 0.05


async def reach_host(
    location: HostLocation, hello: Hello, on_event: Callable[[Event], None]
) -> tuple[HostClient, Welcome]:
    with suppress(TimeoutError):
        async with asyncio.timeout(START_SECONDS):
            while True:
                try:
                    client = await HostClient.connect(location.socket)
                except (FileNotFoundError, ConnectionError):
                    await _start_host(location)
                    continue
                client.on_event = on_event
                try:
                    return client, await client.ask(hello, Welcome)
                except HostError:
                    await asyncio.sleep(RETRY_SECONDS)  # That one was just leaving.
                except asyncio.CancelledError:
                    client.transport.abort()
                    raise
    raise HostError("host_unreachable", f"The PTY host did not answer in {START_SECONDS} s. See {location.log}.")


async def _start_host(location: HostLocation) -> None:
    starter = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-m", "termyard.host", location.folder),
        stdin=DEVNULL,
        stdout=DEVNULL,
        stderr=PIPE,
        cwd="/",
        start_new_session=True,
    )
    _, complaint = await starter.communicate()
    if starter.returncode:
        last_line = complaint.decode(errors="replace").strip().rpartition("\n")[2]
        raise HostError("host_unreachable", f"The PTY host could not start: {last_line}")
