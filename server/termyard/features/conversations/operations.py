"""Operations that restart, park and fork sessions."""

from termyard.core.module import Module
from termyard.core.routing import AllMachines, MachineRouter, machine_of
from termyard.features.conversations.conversations import Conversations, Relauncher
from termyard.model.base import Output
from termyard.model.choices import Argument, Choices, Mode, ModelChoices
from termyard.model.errors import Problem
from termyard.sessions.model import Session, SessionRequest, Title
from termyard.sessions.operations import all_sessions
from termyard.sessions.store import SessionStore

module = Module(services=[Relauncher])


class RestartRequest(SessionRequest, ModelChoices):
    """A choice that is left out stays as it is, but changing `model` resets the model's other options."""

    permission_mode: Mode | None = None
    """Leave it out to keep the mode in force. Null means the mode that a new launch would get."""
    fresh: bool = False
    """Begin a new conversation."""

    def applied_to(self, choices: Choices) -> Choices:
        given = self.model_dump(include=self.model_fields_set & set(Choices.model_fields))
        is_switch = given.get("model", choices.model) != choices.model
        return choices.model_copy(update=(ModelChoices().model_dump() if is_switch else {}) | given)


class ForkRequest(SessionRequest):
    title: Title | None = None
    prompt: Argument | None = None


class ResumeFailure(Output):
    session: str
    message: str


class Resumed(Output):
    resumed: list[str]
    failures: list[ResumeFailure]


@module.operation(
    "session.restart", route="POST /api/sessions/{id}/restart", for_agents=False, machine=machine_of("id")
)
async def restart_session(sessions: SessionStore, conversations: Conversations, request: RestartRequest) -> Session:
    """Restart a session's program, with another model if one is given. An agent resumes its conversation if it can."""
    choices = request.applied_to(sessions.get(request.id).choices)
    switches_mode = "permission_mode" in request.model_fields_set
    return (await conversations.restart(request.id, choices, fresh=request.fresh, switches_mode=switches_mode)).view()


@module.operation("session.park", route="POST /api/sessions/{id}/park", for_agents=False, machine=machine_of("id"))
async def park_session(conversations: Conversations, request: SessionRequest) -> Session:
    """End an idle agent's processes to free their memory. A restart resumes it."""
    return (await conversations.park(request.id)).view()


@module.operation(
    "session.branch", route="POST /api/sessions/{id}/branch", for_agents=False, machine=machine_of("id"), status=201
)
async def fork_session(conversations: Conversations, request: ForkRequest) -> Session:
    """Fork a session's conversation into a new session beside it."""
    return (await conversations.fork(request.id, title=request.title, prompt=request.prompt)).view()


def _not_resumed(router: MachineRouter, machine: str, error: Exception) -> Resumed:
    lost = [id for id, session in router.last_known(all_sessions, machine).items() if session.lost]
    return Resumed(resumed=[], failures=[ResumeFailure(session=id, message=str(error)) for id in lost])


@module.operation(
    "session.resume_all",
    route="POST /api/resume-all",
    for_agents=False,
    machine=AllMachines(seconds=None, if_missing=_not_resumed),
)
async def resume_all(sessions: SessionStore, conversations: Conversations) -> Resumed:
    """Restart every session that was running when the machine or the PTY host stopped."""
    resumed, failures = [], []
    for id in [record.id for record in sessions if record.run.is_lost]:
        try:
            await conversations.resume_lost(id)
            resumed.append(id)
        except Problem as problem:
            failures.append(ResumeFailure(session=id, message=str(problem)))
    return Resumed(resumed=resumed, failures=failures)
