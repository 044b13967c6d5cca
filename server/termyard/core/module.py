"""The `Module` class, with which a feature or a plug-in declares its operations, tables, routes and messages."""

import inspect
import re
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar, get_args, get_type_hints

from pydantic import BaseModel

from termyard.core.permissions import AgentAccess, Caller, RightOn
from termyard.core.tabs import Tab, TabMessage
from termyard.model.base import Input, Json, Output
from termyard.model.errors import TooLarge
from termyard.store.database import Row

AsyncHandler = TypeVar("AsyncHandler", bound=Callable[..., Awaitable[Any]])
PlainHandler = TypeVar("PlainHandler", bound=Callable[..., None])
Item = TypeVar("Item", bound=Output)

# An agent puts its own prefix before a tool's name, and model APIs take 64 characters in all.
VALID_ID = re.compile(r"(?=.{3,40}$)[a-z][a-z0-9_]*\.[a-z][a-z0-9_]*")
VALID_ROUTE = re.compile(r"(GET|POST|PUT|PATCH|DELETE) /api/[\w./{}-]+")
# Parsing JSON blocks every terminal, so an operation that needs more must ask for it.
MAX_JSON_BYTES = 2 * 2**20
# An operation that declares no machine runs on the one that has the ids in these fields.
USUAL_ID_FIELDS = ("id", "ids", "session", "sessions", "source", "target", "project", "around", "nodes")


@dataclass(frozen=True)
class RawBody:
    """The request's body as a stream, for an operation that takes a file."""

    chunks: AsyncIterator[bytes]
    announced_size: int

    async def stream(self, limit: int) -> AsyncIterator[bytes]:
        size = 0
        if self.announced_size <= limit:
            async for chunk in self.chunks:
                if (size := size + len(chunk)) > limit:
                    break
                yield chunk
        if max(self.announced_size, size) > limit:
            raise TooLarge(f"The request is too large. The limit is {format_size(limit)}.")

    async def read(self, limit: int) -> bytes:
        return b"".join([chunk async for chunk in self.stream(limit)])


def format_size(size: int) -> str:
    return f"{size // 2**20} MiB" if size >= 2**20 else f"{size // 2**10} KiB"


@dataclass(frozen=True)
class MachineRule:
    """Says which machine runs a call. `routing.py` has the rules."""

    # The input's fields whose ids decide it.
    fields: tuple[str, ...] = field(default=(), kw_only=True)


@dataclass(frozen=True, kw_only=True)
class Handler:
    """A function of a module. The type of each parameter says what it is given: a service, or a part of the call."""

    function: Callable[..., Any]
    parameters: dict[str, type]
    # None means that the module has not declared it. Agents are then refused.
    for_agents: AgentAccess | None = None
    machine: MachineRule | None = None

    @property
    def services(self) -> list[type]:
        given = (Input, TabMessage, Caller, Call, RawBody)
        return [kind for kind in self.parameters.values() if kind is not Tab and not issubclass(kind, given)]


@dataclass(frozen=True, kw_only=True)
class Route(Handler):
    method: str
    path: str


@dataclass(frozen=True, kw_only=True)
class Operation(Route):
    """One declaration gives an HTTP route, an OpenAPI entry, the page's types, a `ctl` verb and an MCP tool."""

    id: str
    status: int
    # It changes nothing and may wait for minutes, so it is cancelled when its caller disconnects.
    waits: bool
    # Set it only for a long reply with no secret in it, because the compressed size can reveal one.
    compressed: bool
    max_bytes: int
    input: type[Input]
    output: type[BaseModel] | None

    @property
    def description(self) -> str:
        return inspect.getdoc(self.function) or ""

    @property
    def tool_name(self) -> str:
        """The id as an MCP tool name. Model APIs allow no dot there."""
        return self.id.replace(".", "_")

    @property
    def is_read_only(self) -> bool:
        return self.method == "GET" or self.waits

    @property
    def takes_file(self) -> bool:
        return RawBody in self.parameters.values()

    @property
    def takes_json(self) -> bool:
        """Whether it takes a JSON body. Otherwise its input comes from the path and the query."""
        return self.method not in ("GET", "DELETE") and not self.takes_file


@dataclass(frozen=True)
class Call:
    """One call of an operation."""

    caller: Caller
    operation: Operation
    # The input as the caller sent it, and after validation.
    fields: Json
    request: Input
    body: RawBody | None
    # The machine that the caller named.
    machine: str | None


@dataclass(frozen=True, kw_only=True)
class HelloPart(Handler, Generic[Item]):
    """A list that a tab gets in `hello`, and the messages that keep it current. A hub keeps a copy for each machine."""

    name: str
    item: type[Item]
    # Each message has one field besides `type`: an item, an item's id and the whole list, in this order.
    changed: type[Output] | None
    removed: type[Output] | None
    replaced: type[Output] | None


@dataclass(frozen=True)
class NodeKind:
    """A kind of node on the canvas, with its first size in pixels."""

    name: str
    width: int
    height: int
    # If this is false, `canvas.add` refuses it, and its module has its own operation to add one.
    can_be_added: bool = True


@dataclass(kw_only=True)
class Module:
    """Everything that one feature declares. A module is named after its entry point."""

    # Services that work in the background. Those that a handler asks for need not be listed.
    services: list[type] = field(default_factory=list)
    # Interfaces of the core, each with the service that implements it.
    provides: dict[type, type] = field(default_factory=dict)
    tables: dict[str, type[Row]] = field(default_factory=dict)
    node_kinds: list[NodeKind] = field(default_factory=list)
    # The messages that it broadcasts, and whether a hub passes on those of other machines.
    messages: list[type[Output]] = field(default_factory=list)
    relays_messages: bool = True

    operations: list[Operation] = field(default_factory=list)
    routes: list[Route] = field(default_factory=list)
    socket_handlers: dict[type[TabMessage], Handler] = field(default_factory=dict)
    hello_parts: list[HelloPart[Any]] = field(default_factory=list)

    @property
    def all_services(self) -> list[type]:
        handlers = (*self.operations, *self.routes, *self.socket_handlers.values(), *self.hello_parts)
        return [*self.services, *(kind for handler in handlers for kind in handler.services)]

    def operation(
        self,
        id: str,
        *,
        route: str,
        for_agents: AgentAccess | None = None,
        machine: MachineRule | None = None,
        status: int = 200,
        waits: bool = False,
        compressed: bool = False,
        max_bytes: int = MAX_JSON_BYTES,
    ) -> Callable[[AsyncHandler], AsyncHandler]:
        """Declare an operation. The dispatcher enforces `for_agents` and `machine`, whichever transport calls it."""
        if not VALID_ID.fullmatch(id):
            raise ValueError(f"the id {id!r} is not of the form noun.verb, in up to 40 lower-case letters and digits")
        method, path = _parse_route(route)

        def declare(function: AsyncHandler) -> AsyncHandler:
            parameters, returns = _signature(function)
            output = None if returns is type(None) else returns
            input = next((kind for kind in parameters.values() if issubclass(kind, Input)), Input)
            _check_fields(input, for_agents, machine)
            operation = Operation(
                function=function,
                parameters=parameters,
                for_agents=for_agents,
                machine=machine,
                method=method,
                path=path,
                id=id,
                status=status if output else 204,
                waits=waits,
                compressed=compressed,
                max_bytes=max_bytes,
                input=input,
                output=output,
            )
            self.operations.append(operation)
            return function

        return declare

    def route(self, route: str) -> Callable[[AsyncHandler], AsyncHandler]:
        """Declare an HTTP route that is not JSON. It is for the user alone, and runs on this machine.

        The handler takes Starlette's request as `request`, and returns a Starlette response.
        """
        method, path = _parse_route(route)

        def declare(function: AsyncHandler) -> AsyncHandler:
            services = {name: kind for name, kind in _signature(function)[0].items() if name != "request"}
            self.routes.append(Route(function=function, parameters=services, method=method, path=path))
            return function

        return declare

    def socket_message(
        self, *, for_agents: AgentAccess, machine: MachineRule
    ) -> Callable[[PlainHandler], PlainHandler]:
        """Declare the handler of a `TabMessage`. It is not `async`, so that it keeps its place among keystrokes."""

        def declare(function: PlainHandler) -> PlainHandler:
            parameters, _ = _signature(function)
            message = next(kind for kind in parameters.values() if issubclass(kind, TabMessage))
            _check_fields(message, for_agents, machine)
            handler = Handler(function=function, parameters=parameters, for_agents=for_agents, machine=machine)
            self.socket_handlers[message] = handler
            return function

        return declare

    def hello(
        self,
        name: str,
        *,
        changed: type[Output] | None = None,
        removed: type[Output] | None = None,
        replaced: type[Output] | None = None,
    ) -> Callable[[Callable[..., list[Item]]], HelloPart[Item]]:
        """Declare a part of `hello`: a function that lists items with an `id`, and the messages that update them."""

        def declare(function: Callable[..., list[Item]]) -> HelloPart[Item]:
            parameters, returns = _signature(function)
            (item,) = get_args(returns)
            if "id" not in item.model_fields or not (replaced or (changed and removed)):
                raise ValueError(f"{name!r} needs items with an `id`, and `replaced` or both `changed` and `removed`")
            messages: Json = {"changed": changed, "removed": removed, "replaced": replaced}
            if any(len(each.model_fields) != 2 for each in messages.values() if each):
                raise ValueError(f"each message of {name!r} needs one field beside its `type`")
            part = HelloPart(function=function, parameters=parameters, name=name, item=item, **messages)
            self.hello_parts.append(part)
            self.messages += filter(None, messages.values())
            return part

        return declare


def message_type(message: type[BaseModel]) -> str:
    """Return the value of a message's `type` field."""
    match (type_field := message.model_fields.get("type")) and get_args(type_field.annotation):
        case (str(name),):
            return name
    raise ValueError(f"{message.__name__} needs a `type` field that is a Literal with one value")


def payload_field(message: type[Output]) -> str:
    """Return the name of the field that a message of a `HelloPart` has beside its `type`."""
    (name,) = message.model_fields.keys() - {"type"}
    return name


def message_of(kind: type[Output], payload: object) -> Output:
    return kind(**{payload_field(kind): payload})


def _parse_route(route: str) -> list[str]:
    if not VALID_ROUTE.fullmatch(route):
        raise ValueError(f"the route {route!r} is not a method and a path below /api/")
    return route.split()


def _signature(function: Callable[..., Any]) -> tuple[dict[str, type], Any]:
    parameters = get_type_hints(function)
    return parameters, parameters.pop("return")


def _check_fields(input: type[BaseModel], for_agents: AgentAccess | None, machine: MachineRule | None) -> None:
    named = {*(for_agents.fields if isinstance(for_agents, RightOn) else ()), *(machine.fields if machine else ())}
    if unknown := named - input.model_fields.keys():
        raise ValueError(f"{input.__name__} has no field {min(unknown)!r}")
