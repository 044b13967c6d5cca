"""Operations that prompt several sessions, or one later."""

from termyard.features.core.module import Module
from termyard.features.input.model import Sent
from termyard.features.prompts.follow_through import FollowThrough
from termyard.features.prompts.model import FollowUpQueue, FollowUpsChanged, PromptText
from termyard.features.prompts.queues import Queues
from termyard.features.prompts.rounds import PromptResult, PromptRound, Rounds
from termyard.features.sessions.operations import SessionRequest
from termyard.model.base import Output

module = Module(messages=[FollowUpsChanged])


class NewFollowUp(SessionRequest):
    text: PromptText


class FollowUpRequest(SessionRequest):
    follow_up: str


class SendFollowUp(FollowUpRequest):
    clear: bool = False
    """As for `session.prompt`."""


class FollowUpEdit(FollowUpRequest):
    text: PromptText


class PromptResults(Output):
    results: list[PromptResult]


class FollowUpQueues(Output):
    queues: list[FollowUpQueue]


@module.operation("prompt.send", route="POST /api/prompts")
async def send_prompts(rounds: Rounds, request: PromptRound) -> PromptResults:
    """Send one prompt to several sessions, or queue it for each. One that refuses it stops no other."""
    return PromptResults(results=await rounds.send(request))


@module.operation("followup.list", route="GET /api/follow-ups")
async def list_follow_ups(queues: Queues) -> FollowUpQueues:
    """List the follow-ups of every session that has any."""
    return FollowUpQueues(queues=queues.views)


@module.operation("followup.add", route="POST /api/sessions/{id}/follow-ups", status=201)
async def add_follow_up(queues: Queues, request: NewFollowUp) -> FollowUpQueue:
    """Queue a prompt for when an agent is done. One that is resting gets it at once."""
    await queues.add(request.id, request.text)
    return queues.view(request.id)


@module.operation("followup.release", route="POST /api/sessions/{id}/follow-ups/release")
async def release_follow_ups(queues: Queues, request: SessionRequest) -> None:
    """Let held follow-ups be sent again, the first as soon as the agent rests."""
    await queues.release(request.id)


@module.operation("followup.edit", route="PATCH /api/sessions/{id}/follow-ups/{follow_up}")
async def edit_follow_up(queues: Queues, request: FollowUpEdit) -> None:
    """Change the text of a follow-up."""
    await queues.edit(request.id, request.follow_up, request.text)


@module.operation("followup.drop", route="DELETE /api/sessions/{id}/follow-ups/{follow_up}")
async def drop_follow_up(queues: Queues, request: FollowUpRequest) -> None:
    """Remove a follow-up without sending it."""
    await queues.drop(request.id, request.follow_up)


@module.operation("followup.send", route="POST /api/sessions/{id}/follow-ups/{follow_up}/send")
async def send_follow_up(follow_through: FollowThrough, request: SendFollowUp) -> Sent:
    """Send a follow-up now. Any others are no longer held, and follow its turn."""
    return await follow_through.send_now(request.id, request.follow_up, clear=request.clear)
