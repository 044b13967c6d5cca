"""The product: the modules and transports that this server runs, and all that they declare."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, reduce
from operator import or_
from typing import Annotated, Any, Literal

from pydantic import Field, RootModel, ValidationError, create_model

from termyard.core.container import Container
from termyard.core.module import Handler, HelloPart, Module, NodeKind, Operation
from termyard.core.routing import Machine
from termyard.core.tabs import TabMessage
from termyard.model.base import Json, Output
from termyard.model.errors import describe_errors
from termyard.store.database import Row

log = logging.getLogger(__name__)


class HelloBase(Output):
    type: Literal["hello"] = "hello"
    version: str
    modules: list[str]
    """The modules that are on."""
    machines: list[Machine] = []


@dataclass(frozen=True)
class Product:
    modules: Mapping[str, Module]
    # Maps each transport's name to the import path of its class. Only `assembly.py` imports it.
    transports: Mapping[str, str]
    # The names of the modules that come from plug-ins.
    plugins: frozenset[str] = frozenset()
    # What was left out or ignored, and why.
    warnings: tuple[str, ...] = ()

    @cached_property
    def operations(self) -> dict[str, Operation]:
        return {operation.id: operation for module in self.modules.values() for operation in module.operations}

    @cached_property
    def socket_handlers(self) -> dict[type[TabMessage], Handler]:
        return {kind: handler for module in self.modules.values() for kind, handler in module.socket_handlers.items()}

    @cached_property
    def node_kinds(self) -> dict[str, NodeKind]:
        return {kind.name: kind for module in self.modules.values() for kind in module.node_kinds}

    @cached_property
    def hello_parts(self) -> list[HelloPart[Any]]:
        return [part for module in self.modules.values() for part in module.hello_parts]

    @property
    def tables(self) -> dict[type[Row], str]:
        """The table name of each row type. A plug-in's name is prefixed, so that no later version collides with it."""
        return {
            row: f"{name}.{table}" if name in self.plugins else table
            for name, module in self.modules.items()
            for table, row in module.tables.items()
        }

    def is_from_plugin(self, declared: HelloPart[Any] | type[Output]) -> bool:
        plugins = (module for name, module in self.modules.items() if name in self.plugins)
        return any(declared in module.hello_parts or declared in module.messages for module in plugins)

    def read_lists(self, hello: Json) -> Output:
        """Parse another machine's lists. A plug-in's that can't be read is left empty, as its version may differ."""
        for part in filter(self.is_from_plugin, self.hello_parts):
            try:
                self.lists_model.model_validate({part.name: hello.get(part.name, [])})
            except ValidationError as error:
                log.warning("Another machine's list %r is left empty: %s", part.name, describe_errors(error))
                hello = hello | {part.name: []}
        return self.lists_model.model_validate(hello)

    @cached_property
    def lists_model(self) -> type[Output]:
        """A model with a list for each module's part of `hello`."""
        fields: dict[str, Any] = {part.name: (list[part.item], []) for part in self.hello_parts}  # type: ignore[name-defined]
        return create_model("Lists", __base__=Output, **fields)

    @cached_property
    def hello_model(self) -> type[Output]:
        """The first message on a socket."""
        return create_model("Hello", __base__=(self.lists_model, HelloBase))

    @cached_property
    def tab_message_model(self) -> type[RootModel[TabMessage]]:
        """Any message that a tab may send."""
        union: Any = Annotated[reduce(or_, self.socket_handlers), Field(discriminator="type")]
        return create_model("ClientMessage", __base__=RootModel[union])


class HelloLists:
    """Reads this machine's parts of `hello`."""

    def __init__(self, container: Container) -> None:
        self._container = container

    def local(self, part: HelloPart[Any]) -> list[Any]:
        try:
            return [
                part.item.model_validate(each) for each in part.function(**self._container.arguments(part.parameters))
            ]
        except Exception as error:  # A broken plug-in must not keep the page from loading.
            log.warning("The list %r is left empty: %r", part.name, error)
            return []
