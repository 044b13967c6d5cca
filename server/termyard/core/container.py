"""The service container. It makes one instance of each service, and starts and stops them in order."""

import asyncio
import logging
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from typing import Any, TypeVar, cast, get_type_hints

from termyard.core.events import Events
from termyard.model.errors import Unavailable

log = logging.getLogger(__name__)

T = TypeVar("T")


class Service:
    """A service with work to do when the server starts or stops. It starts after the services that it depends on."""

    async def start(self) -> None: ...

    async def stop(self) -> None: ...


class Stopping(asyncio.Event):
    """Set when the server is told to stop, so that calls that are waiting can end."""


class Container:
    """Makes a service when its class is first asked for. The type hints of a constructor name what it needs.

    A service that needs several others may list them as dataclass fields, instead of writing that constructor.
    """

    def __init__(self, *given: object) -> None:
        self._instances: dict[type, Any] = {type(instance): instance for instance in (*given, self)}
        self._failures: dict[type, str] = {}
        self._implementations: dict[type, type] = {}

    def add(self, instance: object) -> None:
        self._instances[type(instance)] = instance

    def provide(self, implementations: Mapping[type, type]) -> None:
        """Answer a request for each of these interfaces with its subclass."""
        self._implementations |= implementations

    def get(self, kind: type[T]) -> T:
        kind = self._implementations.get(kind, kind)
        if kind in self._failures:
            raise Unavailable(self._failures[kind], code="plugin_failed")
        if kind not in self._instances:
            needs = get_type_hints(kind.__init__)
            needs.pop("return", None)
            self._instances[kind] = kind(**self.arguments(needs))
        return cast(T, self._instances[kind])

    def arguments(self, parameters: Mapping[str, type], given: Mapping[type, object] = {}) -> dict[str, Any]:
        """Return a value for each parameter: the `given` one of its type, or else that service."""
        return {name: given[kind] if kind in given else self.get(kind) for name, kind in parameters.items()}

    def create(self, kind: type) -> None:
        with self._isolating_plugins(kind):
            self.get(kind)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Start the services in the order of their creation, and subscribe each to its events once it has started."""
        events = self.get(Events)
        events.from_start_up = []
        async with AsyncExitStack() as stack:
            for instance in self._instances.values():
                with self._isolating_plugins(type(instance)):
                    if isinstance(instance, Service):
                        await instance.start()
                        stack.push_async_callback(self._stop, instance)
                    await stack.enter_async_context(events.subscribed(instance))
                    if _is_from_plugin(type(instance)):  # It must hear what happened while no server ran.
                        events.replay_start_up(instance)
            events.from_start_up = None
            yield

    async def _stop(self, service: Service) -> None:
        with self._isolating_plugins(type(service)):
            await service.stop()

    @contextmanager
    def _isolating_plugins(self, kind: type) -> Iterator[None]:
        """When a plug-in's service fails, only the operations that need it fail too."""
        try:
            yield
        except Exception as error:
            if not _is_from_plugin(kind):
                raise
            self._failures[kind] = f"The plug-in's service {kind.__module__}.{kind.__name__} has failed: {error!r}."
            log.warning("%s", self._failures[kind])


def _is_from_plugin(kind: type) -> bool:
    return not kind.__module__.startswith("termyard.")
