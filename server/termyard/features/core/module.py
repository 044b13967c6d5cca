"""An operation is declared once. Its route, OpenAPI entry, types in the page, `ctl` verb and MCP tool follow."""

import inspect
import re
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass, field
from typing import TypeVar, get_type_hints

from pydantic import BaseModel

from termyard.model.base import Input, Output
from termyard.model.errors import Conflict, TooLarge

Handler = Callable[..., Awaitable[BaseModel | None]]
H = TypeVar("H", bound=Handler)

# An agent puts its own prefix before a tool's name, and model APIs take 64 characters in all.
VALID_ID = re.compile(r"(?=.{3,40}$)[a-z][a-z0-9_]*\.[a-z][a-z0-9_]*")
VALID_ROUTE = re.compile(r"(GET|POST|PUT|PATCH|DELETE) /api/[\w/{}-]+")
# Parsing JSON holds up every terminal, so only an operation that needs more takes more.
MAX_JSON_BYTES = 2 * 2**20


@dataclass(frozen=True)
class Caller:
    """Who is asking: the user or, with `session`, a program in that session's terminal."""

    session: str | None = None
    device: str | None = None  # The browser, when the user calls from one that is signed in.
    tab: str | None = None  # As it names itself. Each has its own undo.
    has_consent: bool = False  # The user has allowed this very call.

    def require_session(self) -> str:
        if self.session is None:
            raise Conflict("Only a session can call that, with its own token.")
        return self.session


@dataclass(frozen=True)
class RawBody:
    """The request's body as it arrives, for an operation that takes a file."""

    chunks: AsyncIterator[bytes]
    announced_size: int

    async def within(self, limit: int) -> AsyncIterator[bytes]:
        size = 0
        if self.announced_size <= limit:
            async for chunk in self.chunks:
                if (size := size + len(chunk)) > limit:
                    break
                yield chunk
        if max(self.announced_size, size) > limit:
            raise TooLarge(f"The request is too large. The limit is {in_words(limit)}.")

    async def read(self, limit: int) -> bytes:
        return b"".join([chunk async for chunk in self.within(limit)])


def in_words(size: int) -> str:
    return f"{size // 2**20} MiB" if size >= 2**20 else f"{size // 2**10} KiB"


@dataclass(frozen=True, kw_only=True)
class Operation:
    id: str
    method: str
    path: str
    status: int
    for_agents: bool
    # It only watches, perhaps for minutes, and so is ended when its caller leaves.
    waits: bool
    # Only for a long reply that holds no secret, since a compressed size can betray one.
    compressed: bool
    max_bytes: int
    handler: Handler
    input: type[Input]
    output: type[BaseModel] | None
    # The handler's parameters. Each is its input, the `Caller`, the `RawBody` or a service, as its type says.
    parameters: dict[str, type]

    @property
    def description(self) -> str:
        return inspect.getdoc(self.handler) or ""

    @property
    def tool_name(self) -> str:
        """Model APIs take no dot in one."""
        return self.id.replace(".", "_")

    @property
    def is_read_only(self) -> bool:
        return self.method == "GET" or self.waits

    @property
    def takes_file(self) -> bool:
        return RawBody in self.parameters.values()

    @property
    def takes_json(self) -> bool:
        """Otherwise its input comes from the path and the query alone."""
        return self.method not in ("GET", "DELETE") and not self.takes_file

    @property
    def services(self) -> list[type]:
        return [kind for kind in self.parameters.values() if kind not in (self.input, Caller, RawBody)]


@dataclass(kw_only=True)
class Module:
    """Its name is that of its entry point."""

    # What it broadcasts to every tab.
    messages: list[type[Output]] = field(default_factory=list)
    # Those that work in the background, which no operation asks for.
    services: list[type] = field(default_factory=list)
    # Services of the core, each with the subclass that takes its place.
    replacements: dict[type, type] = field(default_factory=dict)
    operations: list[Operation] = field(default_factory=list)

    @property
    def all_services(self) -> list[type]:
        return [*(kind for operation in self.operations for kind in operation.services), *self.services]

    def operation(
        self,
        id: str,
        *,
        route: str,
        status: int = 200,
        for_agents: bool = False,
        waits: bool = False,
        compressed: bool = False,
        max_bytes: int = MAX_JSON_BYTES,
    ) -> Callable[[H], H]:
        if not VALID_ID.fullmatch(id):
            raise ValueError(f"the id {id!r} is not of the form noun.verb, in up to 40 lower-case letters and digits")
        if not VALID_ROUTE.fullmatch(route):
            raise ValueError(f"the route {route!r} is not a method and a path below /api/")

        def declare(handler: H) -> H:
            parameters = get_type_hints(handler)
            returns = parameters.pop("return")
            output = None if returns is type(None) else returns
            method, path = route.split()
            operation = Operation(
                id=id,
                method=method,
                path=path,
                status=status if output else 204,
                for_agents=for_agents,
                waits=waits,
                compressed=compressed,
                max_bytes=max_bytes,
                handler=handler,
                input=next((kind for kind in parameters.values() if issubclass(kind, Input)), Input),
                output=output,
                parameters=parameters,
            )
            self.operations.append(operation)
            return handler

        return declare
