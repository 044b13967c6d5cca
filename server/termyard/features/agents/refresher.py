"""Refreshes the catalog behind the back of a picker, and tells every tab when that has found something."""

import asyncio
import logging
from collections.abc import Iterable
from contextlib import suppress

from termyard.core.config_file import ConfigChanged
from termyard.core.container import Service
from termyard.core.events import on
from termyard.core.tabs import Broadcast
from termyard.features.agents.views import CatalogMessage
from termyard.launch.catalog import Catalog, CatalogEntry
from termyard.launch.environment import LoginShell
from termyard.model.errors import Invalid

log = logging.getLogger(__name__)

# Enough to find an agent that was installed a moment ago. A slow login shell is not waited for.
LOOK_SECONDS = 1
# Changes come in bursts, and each word of one makes every tab fetch the list.
GATHER_SECONDS = 0.1


class Refresher(Service):
    def __init__(self, catalog: Catalog, shell: LoginShell, broadcast: Broadcast) -> None:
        self._catalog = catalog
        self._shell = shell
        self._broadcast = broadcast
        self._tasks: dict[tuple[object, ...], asyncio.Task[None]] = {}

    async def start(self) -> None:
        self._announcer = asyncio.create_task(self._announce_changes())

    async def stop(self) -> None:
        self._announcer.cancel()
        for task in self._tasks.values():
            task.cancel()
        await self._catalog.close()
        await self._shell.close()

    def announce(self) -> None:
        self._catalog.changed.set()

    @on(ConfigChanged)
    def announce_config(self, _: ConfigChanged) -> None:
        self._broadcast.send(CatalogMessage())

    async def look(self, agents: Iterable[str], account: str | None = None) -> None:
        """Waits only to see which are installed."""
        entries = [self._catalog.entry(agent) for agent in agents]
        with suppress(TimeoutError):
            locating = asyncio.gather(*map(self._catalog.locate, entries), return_exceptions=True)
            await asyncio.wait_for(locating, LOOK_SECONDS)
        for entry in entries:
            self.begin(entry, account)

    def begin(self, entry: CatalogEntry, account: str | None, *, force: bool = False) -> None:
        key = (entry.cache.agent, entry.cache.revision, account, force)
        if key not in self._tasks:
            self._tasks[key] = asyncio.create_task(self._refresh(entry, account, force=force))
            self._tasks[key].add_done_callback(lambda _: self._tasks.pop(key))

    async def _refresh(self, entry: CatalogEntry, account: str | None, *, force: bool) -> None:
        try:
            await self._catalog.refresh(entry, account, force=force)
        except Invalid:
            pass  # The account is gone, or was never there, which the caller has been told.
        except OSError as error:
            log.warning("%s could not be refreshed: %s", entry.definition.label, error)

    async def _announce_changes(self) -> None:
        while True:
            await self._catalog.changed.wait()
            await asyncio.sleep(GATHER_SECONDS)
            self._catalog.changed.clear()
            self._broadcast.send(CatalogMessage())
