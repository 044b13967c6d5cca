"""`termyard serve`: assembles the server and runs it under uvicorn."""

import asyncio
import errno
import gc
import html
import logging
import signal
import socket
import ssl
import webbrowser
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from logging.handlers import RotatingFileHandler
from threading import Thread
from typing import NamedTuple

import typer
import uvicorn
import uvloop

from termyard import __version__
from termyard.assembly import assemble
from termyard.cli.settings import other_folders
from termyard.cli.standalone import load_registry
from termyard.cli.stop import end_server
from termyard.composition import compose, profile_for
from termyard.core.address import NO_ADDRESS, Address, is_loopback
from termyard.core.container import Container, Stopping
from termyard.core.events import Events, on
from termyard.core.health import Health
from termyard.core.product import Product
from termyard.features.access.operations import create_link
from termyard.features.access.sign_ins import SignIns
from termyard.features.access.token import AccessToken
from termyard.features.data_folder import SocketRecreated
from termyard.features.input.operations import MAX_PASTE_BYTES
from termyard.host import open_files
from termyard.model.settings import Settings, take_token_from_environment
from termyard.store.claim import FolderClaim
from termyard.store.database import Database
from termyard.store.files import write_private
from termyard.store.folder import DataFolder
from termyard.transports.admission import Admission
from termyard.transports.auth import AuthMiddleware
from termyard.transports.direct_socket import MAX_HEADER_BYTES, DirectSocket
from termyard.transports.listeners import listen_on_tcp, load_certificate

log = logging.getLogger(__name__)

SHUTDOWN_SECONDS = 3
LOG_BYTES = 1024 * 1024


class Listeners(NamedTuple):
    tcp: list[socket.socket]
    unix: list[socket.socket]
    tls: ssl.SSLContext | None


class Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, stopping: Stopping) -> None:
        super().__init__(config)
        self._stopping = stopping

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Stop on a signal. uvicorn's version re-raises it, which would abort our last writes."""
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, self._stopping.set)
        yield

    async def main_loop(self) -> None:
        """Wait until stopped. uvicorn's version polls ten times a second."""
        await self._stopping.wait()


class UnixServer(Server):
    @on(SocketRecreated)
    async def listen_again(self, event: SocketRecreated) -> None:
        deleted = self.servers
        await self.startup([event.listener])
        for listener in deleted:
            listener.close()


def run_server(settings: Settings) -> None:
    token = take_token_from_environment()
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)  # If inherited as ignored, it would hide every exit code.
    open_files.raise_limit()
    log_file = settings.log_file
    handlers = [RotatingFileHandler(log_file, maxBytes=LOG_BYTES, backupCount=1)] if log_file else None
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", handlers=handlers)
    logging.raiseExceptions = False  # On a full disk, each line that can't be logged would print a traceback.
    registry, folder = load_registry(settings), DataFolder(settings.data_dir)
    product = compose(profile_for(settings), settings)
    for fault in product.warnings:
        log.warning("%s", fault)
    tls = load_certificate(settings) if settings.listens_on_tcp else None
    folder.create()
    folder.require_local()
    if not settings.no_port and (other := folder.running_server()) and other.gives_way:
        end_server(folder)
    with closing(FolderClaim(folder, gives_way=settings.no_port)) as claim:
        claim.take()
        access_token = AccessToken(folder, from_environment=token, local_key=claim.server.key)
        on_tcp, address = listen_on_tcp(settings) if settings.listens_on_tcp else ([], NO_ADDRESS)
        container = Container(product, settings, registry, address, access_token, folder, claim)
        uvloop.run(_serve(container, Listeners(on_tcp, _listen_on_unix(claim), tls)))


def _listen_on_unix(claim: FolderClaim) -> list[socket.socket]:
    try:
        return [claim.listen()]
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):  # `FolderWatch` keeps trying.
            return []
        raise


async def _serve(container: Container, listeners: Listeners) -> None:
    path, tables = container.get(DataFolder).database, container.get(Product).tables
    async with Database(path, tables, container.get(Health), container.get(FolderClaim).renew).open() as database:
        container.add(database)
        app, settings, stopping = assemble(container), container.get(Settings), container.get(Stopping)
        http = Admission(container.get(Health)).protocol_class()
        # One uvicorn server has one TLS setting for all its sockets.
        on_tcp = Server(_configure(app, settings, listeners.tls, http), stopping)
        on_unix = UnixServer(_configure(app, settings, None, http), stopping)
        gc.freeze()  # Otherwise each full collection, and the exit, would walk all modules and schemas.
        async with container.running(), container.get(Events).subscribed(on_unix):
            await database.finish_start()
            await _announce(container)
            await asyncio.gather(on_tcp.serve(listeners.tcp), on_unix.serve(listeners.unix))


def _configure(app: AuthMiddleware, settings: Settings, tls: ssl.SSLContext | None, http: type) -> uvicorn.Config:
    return uvicorn.Config(
        app,
        lifespan="off",
        log_config=None,
        access_log=False,  # It would record sign-in links.
        server_header=False,
        proxy_headers=bool(settings.trusted_proxy),
        forwarded_allow_ips=[str(network) for network in settings.trusted_proxy],
        ssl_context_factory=(lambda *_: tls) if tls else None,
        h11_max_incomplete_event_size=MAX_HEADER_BYTES,
        http=http,
        ws=DirectSocket,
        ws_max_size=MAX_PASTE_BYTES,  # A paste may come as one frame.
        ws_per_message_deflate=False,
        timeout_graceful_shutdown=SHUTDOWN_SECONDS,
    )


async def _announce(container: Container) -> None:
    product, address, folder = container.get(Product), container.get(Address), container.get(DataFolder)
    settings = container.get(Settings)
    if others := other_folders(folder):
        _say(f"This machine's data is in {folder.path}. {others}")
    if "page" not in product.transports:
        places = f"{address.direct.url} and {folder.socket}" if address.has_port else folder.socket
        _say(f"Termyard {__version__} is running without its page, on {places}")
        _say("`termyard ctl` calls it. Ctrl-C stops the server, and leaves terminals running.")
        return
    if settings.no_link:
        _say(f"Termyard {__version__} is running at {address.preferred_url}/. `termyard link` signs you in.")
    else:
        link = await create_link(product, container.get(SignIns), address)
        urls = "".join(f"  {url}\n" for url in (link.url, *link.other_urls))
        _say(f"Termyard {__version__} is running. Sign in with this link, which works once:\n\n{urls}")
        _say("`termyard link` prints another. Ctrl-C stops the server, and leaves terminals running.")
    if not (address.public or is_loopback(settings.host)) and address.direct.is_loopback:
        _say("Other machines are refused until you pass the address that they open as --public-url.")
    if settings.open:
        link = await create_link(product, container.get(SignIns), address)
        Thread(target=_open_in_browser, args=(folder, link.url), daemon=True).start()


def _say(text: str) -> None:
    with suppress(OSError):  # The output may go to a file on a full disk.
        typer.echo(text)


def _open_in_browser(folder: DataFolder, url: str) -> None:
    """Open the link through a private file, since other users can read a command line."""
    page = folder.path / "open.html"
    try:
        write_private(page, f'<meta http-equiv="refresh" content="0;url={html.escape(url)}">')
    except OSError as error:
        log.warning("The browser was not opened, since %s can't be written: %s.", page, error.strerror)
    else:
        webbrowser.open(page.as_uri())
