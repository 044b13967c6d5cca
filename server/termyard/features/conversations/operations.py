"""Operations that restart, park and fork sessions."""

from typing import Annotated

from pydantic import Field

from termyard.core.module import Module
from termyard.core.routing import BY_ID, AllMachines, MachineRouter
from termyard.features.conversations.restarts import Conversations, IdConflictRestarter
from termyard.model.base import IdRequest, Output
from termyard.model.choices import Argument, Choices, Mode, ModelChoices
from termyard.model.errors import Problem, Unavailable
from termyard.sessions.model import Session, Title
from termyard.sessions.operations import all_sessions
from termyard.sessions.store import SessionStore

module = Module(services=[IdConflictRestarter])

Folder = Annotated[Argument, Field(min_length=1)]


class RestartRequest(IdRequest, ModelChoices):
    """A choice that is left out stays as it is, but changing `model` resets the model's other options."""

    permission_mode: Mode | None = None
    """Leave it out to keep the mode in force. Null means the mode that a new launch would get."""
    fresh: bool = False
    """Begin a new conversation."""
    cwd: Folder | None = None
    """The folder to go on in. Without it, the call fails with `folder_missing` if the session's folder is gone."""


class ParkRequest(IdRequest):
    force: bool = False
    """Park it even if that ends commands that it runs in the background."""


class ForkRequest(IdRequest):
    title: Title | None = None
    prompt: Argument | None = None
    cwd: Folder | None = None
    """The fork's folder. Defaults to the session's."""


class ResumeFailure(Output):
    session: str
    code: str | None = None
    """The error's code, such as `folder_missing`."""
    message: str


class Resumed(Output):
    resumed: list[str]
    failures: list[ResumeFailure]


@module.operation("session.restart", route="POST /api/sessions/{id}/restart", for_agents=False, machine=BY_ID)
async def restart_session(conversations: Conversations, request: RestartRequest) -> Session:
    """Restart a session's program, with any new model or folder. An agent resumes its conversation if it can."""
    changes = request.model_dump(include=request.model_fields_set & set(Choices.model_fields))
    return (await conversations.restart(request.id, changes, fresh=request.fresh, cwd=request.cwd)).view()


@module.operation("session.park", route="POST /api/sessions/{id}/park", for_agents=False, machine=BY_ID)
async def park_session(conversations: Conversations, request: ParkRequest) -> Session:
    """End an idle agent's processes to free their memory. A restart resumes it."""
    return (await conversations.park(request.id, force=request.force)).view()


@module.operation("session.branch", route="POST /api/sessions/{id}/branch", for_agents=False, machine=BY_ID, status=201)
async def fork_session(conversations: Conversations, request: ForkRequest) -> Session:
    """Fork a session's conversation into a new session beside it."""
    return (await conversations.fork(request.id, title=request.title, prompt=request.prompt, cwd=request.cwd)).view()


def _not_resumed(router: MachineRouter, machine: str, error: Exception) -> Resumed:
    lost = [id for id, session in router.last_known(all_sessions, machine).items() if session.lost and session.stall]
    code = error.code if isinstance(error, Problem) else Unavailable.code
    return Resumed(resumed=[], failures=[ResumeFailure(session=id, code=code, message=str(error)) for id in lost])


@module.operation(
    "session.resume_all",
    route="POST /api/resume-all",
    for_agents=False,
    machine=AllMachines(seconds=None, if_missing=_not_resumed),
)
async def resume_all(sessions: SessionStore, conversations: Conversations) -> Resumed:
    """Restart every session that was running when the machine or Termyard stopped."""
    resumed, failures = [], []
    for id in [record.id for record in sessions if record.run.is_lost and not record.run.is_dismissed]:
        try:
            await conversations.resume_lost(id)
            resumed.append(id)
        except Problem as problem:
            failures.append(ResumeFailure(session=id, code=problem.code, message=str(problem)))
    return Resumed(resumed=resumed, failures=failures)
