"""One instance of each service, made when something first asks for its type."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Any, TypeVar, cast, get_type_hints

T = TypeVar("T")


class Service:
    """One that has work to do as the server starts or stops. It starts after those that it depends on."""

    async def start(self) -> None: ...

    async def stop(self) -> None: ...


class Services:
    def __init__(self, *given: object) -> None:
        self._instances: dict[type, Any] = {type(instance): instance for instance in (*given, self)}

    def get(self, kind: type[T]) -> T:
        if kind not in self._instances:
            needs = get_type_hints(kind.__init__)
            needs.pop("return", None)
            self._instances[kind] = kind(**{name: self.get(need) for name, need in needs.items()})
        return cast(T, self._instances[kind])

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        async with AsyncExitStack() as stack:
            for instance in self._instances.values():
                if isinstance(instance, Service):
                    await instance.start()
                    stack.push_async_callback(instance.stop)
            yield
