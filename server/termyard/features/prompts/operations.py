"""Operations that prompt several sessions at once, and manage follow-ups."""

from termyard.core.module import Module
from termyard.core.routing import BY_ID, AllMachines
from termyard.features.input.outcomes import Sent
from termyard.features.prompts.broadcast import BroadcastRequest, PromptBroadcast, PromptResults, SplitByMachine
from termyard.features.prompts.follow_ups import FollowUpQueue, FollowUpsMessage, PromptText, QueueRow
from termyard.features.prompts.queues import QueueStore
from termyard.features.prompts.scheduler import FollowUpScheduler
from termyard.model.base import IdRequest, Output

module = Module(tables={"follow_ups": QueueRow}, messages=[FollowUpsMessage])


class NewFollowUp(IdRequest):
    text: PromptText


class FollowUpRequest(IdRequest):
    follow_up: str


class SendFollowUp(FollowUpRequest):
    clear: bool = False
    """As for `session.prompt`."""


class FollowUpEdit(FollowUpRequest):
    text: PromptText


class FollowUpQueues(Output):
    queues: list[FollowUpQueue]


@module.operation(
    "prompt.send", route="POST /api/prompts", for_agents=False, machine=SplitByMachine(fields=("sessions",))
)
async def send_prompts(broadcast: PromptBroadcast, request: BroadcastRequest) -> PromptResults:
    """Send one prompt to several sessions, or queue it for each. A failure in one does not affect the others."""
    return PromptResults(results=await broadcast.send(request))


@module.operation("followup.list", route="GET /api/follow-ups", for_agents=False, machine=AllMachines())
async def list_follow_ups(queues: QueueStore) -> FollowUpQueues:
    """List the follow-ups of every session that has any."""
    return FollowUpQueues(queues=queues.views)


@module.operation(
    "followup.add", route="POST /api/sessions/{id}/follow-ups", for_agents=False, machine=BY_ID, status=201
)
async def add_follow_up(queues: QueueStore, request: NewFollowUp) -> FollowUpQueue:
    """Queue a prompt for when an agent is done. An idle agent gets it at once."""
    await queues.add(request.id, request.text)
    return queues.view(request.id)


@module.operation(
    "followup.release", route="POST /api/sessions/{id}/follow-ups/release", for_agents=False, machine=BY_ID
)
async def release_follow_ups(queues: QueueStore, request: IdRequest) -> None:
    """Release held follow-ups. The first is sent as soon as the agent is idle."""
    await queues.release(request.id)


@module.operation(
    "followup.edit", route="PATCH /api/sessions/{id}/follow-ups/{follow_up}", for_agents=False, machine=BY_ID
)
async def edit_follow_up(queues: QueueStore, request: FollowUpEdit) -> None:
    """Change the text of a follow-up."""
    await queues.edit(request.id, request.follow_up, request.text)


@module.operation(
    "followup.drop", route="DELETE /api/sessions/{id}/follow-ups/{follow_up}", for_agents=False, machine=BY_ID
)
async def drop_follow_up(queues: QueueStore, request: FollowUpRequest) -> None:
    """Remove a follow-up without sending it."""
    await queues.drop(request.id, request.follow_up)


@module.operation(
    "followup.send", route="POST /api/sessions/{id}/follow-ups/{follow_up}/send", for_agents=False, machine=BY_ID
)
async def send_follow_up(scheduler: FollowUpScheduler, request: SendFollowUp) -> Sent:
    """Send a follow-up now. Any others are released, and are sent after its turn."""
    return await scheduler.send_now(request.id, request.follow_up, clear=request.clear)
