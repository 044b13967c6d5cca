"""An operation is declared once. Its route, its OpenAPI entry, its types in the page and its `ctl` verb follow."""

import inspect
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass, field
from typing import TypeVar, get_type_hints

from pydantic import BaseModel

from termyard.model.base import Input
from termyard.model.errors import TooLarge

Handler = Callable[..., Awaitable[BaseModel | None]]
H = TypeVar("H", bound=Handler)


@dataclass(frozen=True)
class Caller:
    """Who is asking: the user or, with `session`, a program in that session's terminal."""

    session: str | None = None
    device: str | None = None  # The browser, when the user is signed in by cookie.


@dataclass(frozen=True)
class RawBody:
    """The request's body as it arrives, for an operation that takes a file."""

    chunks: AsyncIterator[bytes]
    announced_size: int

    async def read(self, limit: int) -> bytes:
        content = bytearray()
        while max(self.announced_size, len(content)) <= limit:
            if (chunk := await anext(self.chunks, None)) is None:
                return bytes(content)
            content += chunk
        raise TooLarge(f"The request is too large. The limit is {limit // 2**20} MiB.")


@dataclass(frozen=True)
class Operation:
    id: str
    method: str
    path: str
    status: int
    for_agents: bool
    # Only for a long reply that holds no secret, since a compressed size can betray one.
    compressed: bool
    handler: Handler
    input: type[Input]
    output: type[BaseModel] | None
    # The handler's parameters. Each is its input, the `Caller`, the `RawBody` or a service, as its type says.
    parameters: dict[str, type]

    @property
    def description(self) -> str:
        return inspect.getdoc(self.handler) or ""

    @property
    def takes_json(self) -> bool:
        """Otherwise its input comes from the path and the query alone."""
        return self.method not in ("GET", "DELETE") and RawBody not in self.parameters.values()


@dataclass
class Module:
    name: str
    operations: list[Operation] = field(default_factory=list)

    def operation(
        self, id: str, *, route: str, status: int = 200, for_agents: bool = False, compressed: bool = False
    ) -> Callable[[H], H]:
        def declare(handler: H) -> H:
            parameters = get_type_hints(handler)
            returns = parameters.pop("return")
            output = None if returns is type(None) else returns
            input = next((kind for kind in parameters.values() if issubclass(kind, Input)), Input)
            method, path = route.split()
            self.operations.append(
                Operation(
                    id,
                    method,
                    path,
                    status if output else 204,
                    for_agents,
                    compressed,
                    handler,
                    input,
                    output,
                    parameters,
                )
            )
            return handler

        return declare
