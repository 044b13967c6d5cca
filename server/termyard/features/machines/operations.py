"""Operations that list other machines, and reconnect to one."""

from termyard.core.module import Module
from termyard.core.routing import THIS_MACHINE, Machine, MachineRouter
from termyard.features.machines.hub import Hub, MachinesMessage, MirrorRow
from termyard.model.base import IdRequest, Output

module = Module(
    provides={MachineRouter: Hub}, tables={"machines": MirrorRow}, messages=[MachinesMessage], relays_messages=False
)


class Machines(Output):
    machines: list[Machine]


@module.operation("machine.list", route="GET /api/machines", for_agents=False, machine=THIS_MACHINE)
async def list_machines(hub: Hub) -> Machines:
    """List the other machines. An offline one comes with the reason."""
    return Machines(machines=hub.machines)


@module.operation("machine.connect", route="POST /api/machines/{id}/connect", for_agents=False, machine=THIS_MACHINE)
async def connect_machine(hub: Hub, request: IdRequest) -> Machine:
    """Retry an offline machine now, and wait for the result."""
    remote = hub.get(request.id)
    await remote.retry_now()
    return remote.view
