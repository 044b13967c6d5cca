"""Runs every operation and socket message, after checking the caller's rights and choosing the machine."""

from dataclasses import dataclass
from typing import cast

from pydantic import BaseModel, ValidationError

from termyard.core.container import Container
from termyard.core.events import Event, Events
from termyard.core.module import USUAL_ID_FIELDS, Call, Handler, Operation, RawBody, Route
from termyard.core.permissions import Caller, Permissions
from termyard.core.product import Product
from termyard.core.routing import THIS_MACHINE, MachineRouter, Routing, machine_of
from termyard.core.tabs import Tab, TabMessage
from termyard.model.base import Json
from termyard.model.errors import Forbidden, Invalid, NotFound, explain_errors
from termyard.model.machines import LOCAL
from termyard.store.database import Database


@dataclass(frozen=True)
class AgentCalled(Event):
    """A session's program has called one of Termyard's tools, or has asked for the list of them."""

    session_id: str


@dataclass(eq=False)
class Dispatcher:
    _product: Product
    _container: Container
    _database: Database
    _events: Events
    _permissions: Permissions
    _router: MachineRouter

    async def call(self, caller: Caller, operation: str, input: Json) -> Json:
        """Call an operation by its id, with the caller's rights."""
        if not (found := self._product.operations.get(operation)) or found.takes_file:
            raise NotFound(f"There is no operation {operation!r} that takes JSON. Its module may be disabled.")
        result = await self.perform(caller, found, input)
        return result.model_dump(mode="json") if result else {}

    async def perform(
        self, caller: Caller, operation: Operation, fields: Json, body: RawBody | None = None
    ) -> BaseModel | None:
        _require_user_or_agent_access(caller, operation, operation.id)
        if caller.session:
            self._events.publish(AgentCalled(caller.session))
        fields = dict(fields)
        # Every operation takes a `machine`, unless a plug-in's has its own use for that name.
        machine = None if "machine" in operation.input.model_fields else self._find_machine(fields.pop("machine", None))
        try:
            call = Call(caller, operation, fields, operation.input.model_validate(fields), body, machine)
        except ValidationError as error:
            raise Invalid(explain_errors(error)) from None
        self._require_rights(caller, operation, call.request)
        return cast(BaseModel | None, await _routing(caller, operation).run(self._router, call, self._run_on))

    async def serve(self, route: Route, request: object) -> object:
        """Call the handler of a route that is not an operation."""
        response = await route.function(request=request, **self._container.arguments(route.parameters))
        await self._database.flush()
        return response

    def receive(self, tab: Tab, message: TabMessage) -> None:
        handler = self._product.socket_handlers[type(message)]
        _require_user_or_agent_access(tab.caller, handler, "That message")
        self._require_rights(tab.caller, handler, message)
        if (machine := _routing(tab.caller, handler).choose(self._router, message, None)) != LOCAL:
            self._router.relay(machine, tab, message)
        else:
            given: dict[type, object] = {type(message): message, Tab: tab, Caller: tab.caller}
            handler.function(**self._container.arguments(handler.parameters, given))

    def _require_rights(self, caller: Caller, handler: Handler, request: BaseModel) -> None:
        if caller.session and callable(handler.for_agents):
            for right, target in handler.for_agents(request):
                self._permissions.require(caller, right, target)

    def _find_machine(self, name: object) -> str | None:
        if name is None:
            return None
        if name not in (names := [LOCAL, *(each.id for each in self._router.machines)]):
            hint = f"There are: {', '.join(names)}" if names[1:] else "Add one to the config file as [machines.NAME]"
            raise NotFound(f"There is no machine {name!r}. {hint}.")
        return str(name)

    async def _run_on(self, machine: str, call: Call) -> BaseModel | None:
        if machine != LOCAL:
            return await self._router.call(machine, call)
        operation = call.operation
        given = {operation.input: call.request, Call: call, Caller: call.caller, RawBody: call.body}
        result: BaseModel | None = await operation.function(**self._container.arguments(operation.parameters, given))
        if not operation.is_read_only:
            await self._database.flush()  # A crash after the reply must lose nothing that the call has changed.
        return result


def _require_user_or_agent_access(caller: Caller, handler: Handler, name: str) -> None:
    if caller.session and not handler.for_agents:
        raise Forbidden(f"{name} is for the user alone.")


def _routing(caller: Caller, handler: Handler) -> Routing:
    """Return the handler's routing rule. An agent's calls never leave its machine."""
    return THIS_MACHINE if caller.session else cast(Routing, handler.machine or machine_of(*USUAL_ID_FIELDS))
