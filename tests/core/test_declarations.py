"""Every operation and socket message says who may call it and where it runs, and the dispatcher holds to that."""

import ast
from pathlib import Path
from unittest.mock import Mock

import pytest

import termyard
from termyard.composition import standard_product
from termyard.core.container import Container
from termyard.core.dispatcher import Dispatcher
from termyard.core.events import Events
from termyard.core.module import USUAL_ID_FIELDS, Module
from termyard.core.permissions import Caller, Right
from termyard.core.routing import THIS_MACHINE, MachineRouter, machine_of
from termyard.model.base import Input
from termyard.model.errors import Forbidden

PRODUCT = standard_product()
PACKAGE = Path(termyard.__file__).parent
# Their `id` names something that every machine has its own of.
LOCAL_IDS = ("account.", "agent.", "config.", "preset.")


def undeclared(handlers):
    return [each.function.__name__ for each in handlers if each.for_agents is None or each.machine is None]


def id_fields(operation):
    fields = operation.input.model_fields.keys() & set(USUAL_ID_FIELDS)
    return fields - {"id"} if operation.id.startswith(LOCAL_IDS) else fields


def test_every_operation_and_socket_message_declares_its_right_and_its_machine():
    assert undeclared([*PRODUCT.operations.values(), *PRODUCT.socket_handlers.values()]) == []


@pytest.mark.parametrize("declared", [{}, {"for_agents": False}, {"machine": THIS_MACHINE}])
def test_an_operation_that_leaves_one_out_would_be_found(declared):
    async def forgetful() -> None: ...

    (module := Module()).operation("test.forget", route="GET /api/forget", **declared)(forgetful)
    assert undeclared(module.operations) == ["forgetful"]


def test_every_id_in_an_input_decides_the_machine():
    relayed = [each for each in PRODUCT.operations.values() if each.machine is not THIS_MACHINE]
    assert [each.id for each in relayed if id_fields(each) != set(each.machine.fields)] == []


def test_an_agent_needs_a_right_on_every_node_that_it_names():
    unchecked = [each for each in PRODUCT.operations.values() if each.for_agents is True]
    # The id of a consent is looked up among the caller's own.
    assert [each.id for each in unchecked if id_fields(each) - {"project"}] == ["consent.wait"]


@pytest.mark.parametrize("declared", [{"for_agents": Right.READ.on("sesion")}, {"machine": machine_of("sesion")}])
def test_a_misspelt_field_is_refused_when_it_is_declared(declared):
    class Request(Input):
        session: str

    async def handler(request: Request) -> None: ...

    with pytest.raises(ValueError, match="Request has no field 'sesion'"):
        Module().operation("test.spell", route="GET /api/spell", **declared)(handler)


@pytest.mark.parametrize("message", PRODUCT.socket_handlers)
def test_the_dispatcher_refuses_a_socket_message_from_an_agent(message):
    dispatcher = Dispatcher(PRODUCT, Container(), Mock(), Events(), Mock(), MachineRouter())
    with pytest.raises(Forbidden, match="for the user alone"):
        dispatcher.receive(Mock(caller=Caller(session="agent")), message.model_construct())


def test_only_the_sessions_and_their_status_sources_assign_to_a_sessions_record():
    def assigns(path):
        stores = (node for node in ast.walk(ast.parse(path.read_text())) if isinstance(node, ast.Attribute))
        return any(isinstance(node.ctx, ast.Store) and ast.unparse(node).startswith("record.") for node in stores)

    folders = {path.parent.relative_to(PACKAGE).as_posix() for path in PACKAGE.rglob("*.py") if assigns(path)}
    assert folders == {"sessions", "features/status"}
