"""`termyard serve`."""

import asyncio
import html
import logging
import signal
import socket
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Thread

import typer
import uvicorn
import uvloop

from termyard import __version__
from termyard.agents.registry import Registry
from termyard.assembly import STANDARD, assemble
from termyard.cli.core import load_registry
from termyard.features.access import Secrets, SignIns, create_link
from termyard.features.core.address import Address
from termyard.features.core.services import Services
from termyard.model.settings import Settings, take_token_from_environment
from termyard.store.database import open_database
from termyard.store.files import write_private
from termyard.store.folder import DataFolder
from termyard.transports.direct_socket import DirectSocket
from termyard.transports.listeners import listen_on_tcp, listen_on_unix

# A paste may come as one frame, and a terminal queues 16 MiB.
MAX_FRAME_BYTES = 17 * 1024 * 1024
SHUTDOWN_SECONDS = 3


class Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """uvicorn's own version raises the signal again afterwards, which would cut our last writes short."""
        self._told_to_stop = asyncio.Event()
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, self._told_to_stop.set)
        yield

    async def main_loop(self) -> None:
        """uvicorn's own version wakes ten times a second, to renew the Date header and to look for a signal."""
        await self._told_to_stop.wait()


def run_server(settings: Settings) -> None:
    token = take_token_from_environment()
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)  # Inherited as ignored, it would hide every exit code.
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    registry, folder = load_registry(settings), DataFolder(settings.data_dir)
    with folder.hold() as running:
        listeners, address = listen_on_tcp(settings)
        listeners.append(listen_on_unix(folder.socket))
        keys = Secrets(access_token=token or folder.stored_token(), local_key=running.key)
        uvloop.run(_serve(settings, registry, folder, address, keys, listeners))


async def _serve(
    settings: Settings,
    registry: Registry,
    folder: DataFolder,
    address: Address,
    keys: Secrets,
    listeners: list[socket.socket],
) -> None:
    async with open_database(folder.database) as database:
        services = Services(settings, registry, folder, address, keys, database)
        config = uvicorn.Config(
            assemble(STANDARD, services),
            lifespan="off",
            log_config=None,
            access_log=False,  # It would hold sign-in links.
            proxy_headers=False,
            ws=DirectSocket,
            ws_max_size=MAX_FRAME_BYTES,
            ws_per_message_deflate=False,
            timeout_graceful_shutdown=SHUTDOWN_SECONDS,
        )
        async with services.running():
            link = await create_link(services.get(SignIns), address)
            typer.echo(
                f"Termyard {__version__} is running. Sign in with this link, which works once:\n\n  {link.url}\n"
            )
            typer.echo("`termyard link` prints another. Ctrl-C stops the server, and leaves terminals running.")
            if settings.open:
                url = (await create_link(services.get(SignIns), address)).url
                Thread(target=_open_in_browser, args=(folder, url), daemon=True).start()
            await Server(config).serve(listeners)


def _open_in_browser(folder: DataFolder, url: str) -> None:
    """Through a private file, since other users can read a browser's command line."""
    page = folder.path / "open.html"
    write_private(page, f'<meta http-equiv="refresh" content="0;url={html.escape(url)}">')
    webbrowser.open(page.as_uri())
