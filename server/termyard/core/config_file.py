"""Reloads the config file's agents while the server runs, and saves edits to the file."""

import asyncio
import logging
import stat
from collections.abc import Callable
from pathlib import Path

from termyard.agents.registry import Registry, define_agents
from termyard.core.container import Service
from termyard.core.events import Event, Events
from termyard.launch.catalog import Catalog
from termyard.model.config import MAX_CONFIG_BYTES, read_config_text
from termyard.model.errors import BadUsage, Conflict, TooLarge
from termyard.model.settings import read_agents_config
from termyard.store.files import write_private

log = logging.getLogger(__name__)

# Launching or listing agents reloads the file at once. Polling keeps an idle page current.
POLL_SECONDS = 2


class ConfigChanged(Event):
    """The agents in the config file have changed, or the file's error has."""


class ConfigFile(Service):
    def __init__(self, registry: Registry, catalog: Catalog, events: Events) -> None:
        self.path = registry.config.path
        self.error: str | None = None
        self._registry = registry
        self._catalog = catalog
        self._events = events
        self._text: str | None = None
        self._lock = asyncio.Lock()

    async def start(self) -> None:
        self._watcher = asyncio.create_task(self._watch())

    async def stop(self) -> None:
        self._watcher.cancel()

    async def reload(self) -> None:
        async with self._lock:
            await self._reload()

    async def edit(self, change: Callable[[str], str]) -> None:
        """Replace the file's text with `change(text)`. Nothing is written unless the result is valid."""
        async with self._lock:
            await self._reload()
            if self.error:
                raise Conflict(f"Fix the config file in an editor first. {self.error}", code="bad_config")
            text = await asyncio.to_thread(change, self._text or "")
            if len(text.encode()) > MAX_CONFIG_BYTES:
                raise TooLarge("That would take the config file past its limit of 1 MiB.")
            define_agents(await asyncio.to_thread(read_agents_config, self.path, text))
            await asyncio.to_thread(_write, self.path, text)
            await self._reload()

    async def _watch(self) -> None:
        while True:
            await asyncio.sleep(POLL_SECONDS)
            await self.reload()

    async def _reload(self) -> None:
        before = (self._registry.config, self.error)
        text = None
        try:
            if (text := await asyncio.to_thread(read_config_text, self.path)) == self._text:
                return
            self._registry.load(await asyncio.to_thread(read_agents_config, self.path, text))
            self.error = None
        except BadUsage as problem:
            self.error = str(problem)
        self._text = text
        if (self._registry.config, self.error) != before:
            if self.error:
                log.warning("The last good config stays in force. %s", self.error)
            for definition in self._registry:
                self._catalog.entry(definition.id)  # Each edit must count as a revision, even if it is undone.
            self._events.publish(ConfigChanged())


def _write(path: Path, text: str) -> None:
    real = path.resolve()  # It may be a link into the user's dotfiles.
    mode = stat.S_IMODE(real.stat().st_mode) if real.exists() else 0o600
    if not mode & stat.S_IWUSR:
        raise Conflict(f"The config file {path} is read-only.")
    write_private(real, text, mode=mode, durable=True)
