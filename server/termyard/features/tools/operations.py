"""The operations with which an agent looks around the canvas, waits for sessions, and reads guides."""

import asyncio
from dataclasses import dataclass
from importlib.resources import files
from typing import Annotated, Any, Literal

from pydantic import Field

from termyard import __version__
from termyard.agents.registry import Registry
from termyard.core.module import Module
from termyard.core.permissions import Caller, Right
from termyard.core.routing import NAMED_MACHINE, THIS_MACHINE, machine_of
from termyard.features.agents import AgentViews
from termyard.features.canvas.nodes import Node, NodeStore
from termyard.features.input.progress import InputStates, Stage
from termyard.features.links.consents import Consents, Verdict
from termyard.features.links.links import Links
from termyard.features.status.transcripts import TranscriptWatch
from termyard.features.tools.connections import ToolConnectionMonitor, ToolConnectionRow
from termyard.features.tools.waits import Progress, Waits
from termyard.model.base import IdRequest, Input, Output
from termyard.model.choices import Mode
from termyard.model.errors import Invalid
from termyard.model.status import State
from termyard.model.tools import MAX_WAIT_SECONDS
from termyard.sessions.store import SessionStore

GuideName = Literal["overview", "terminals", "canvas", "context", "agents"]
Timeout = Annotated[float, Field(ge=0, le=MAX_WAIT_SECONDS, description="In seconds.")]

# This is below the minute after which many clients give up on a tool.
DEFAULT_WAIT_SECONDS = 50

module = Module(services=[ToolConnectionMonitor], tables={"tool_connections": ToolConnectionRow})


class NodeSummary(Output):
    """A node as an agent sees it. A model pays for each word, so it is briefer than what the page gets."""

    id: str
    kind: str
    title: str
    project: str
    x: float
    y: float
    width: float
    height: float
    agent: str | None
    state: State | None
    rights: list[Right]
    """What the caller may do with it."""


class Overview(Output):
    nodes: list[NodeSummary]


class Identity(Output):
    version: str
    agents: list[str]
    """The agents that are not known to be missing."""
    session: str | None
    """The session whose token made the call, or null for the user."""
    agent: str | None = None
    title: str | None = None
    cwd: str | None = None
    project: str | None = None
    permission_mode: Mode | None = None
    permission_mode_name: str | None = None
    opened_by: str | None = None
    links: list[NodeSummary] = []


class WaitRequest(Input):
    ids: list[str] = Field(min_length=1, max_length=50)
    timeout: Timeout = DEFAULT_WAIT_SECONDS
    until: Literal["all", "any"] = "all"
    """Whether all sessions must finish, or any one."""
    through_requests: bool = False
    """Keep waiting while a session needs the user."""


class WaitedSession(Output):
    id: str
    title: str
    state: State
    finished: bool
    ignored_prompt: bool
    """Its last prompt started no turn, so the wait for it has ended."""
    needs_user: str | None
    """What it is asking the user."""
    last_message: str | None
    """The start of its last message. `session.transcript` has all of it."""


class WaitResult(Output):
    timed_out: bool
    sessions: list[WaitedSession]


class ConsentRequest(IdRequest):
    timeout: Timeout = DEFAULT_WAIT_SECONDS


class ConsentOutcome(Output):
    verdict: Verdict
    result: dict[str, Any] | None = None
    """The result of the allowed call."""
    problem: str | None = None


class GuideRequest(Input):
    name: GuideName = "overview"


class Guide(Output):
    name: GuideName
    text: str


@dataclass(eq=False)
class NodeSummaries:
    _nodes: NodeStore
    _sessions: SessionStore
    _links: Links

    def seen_by(self, caller: Caller) -> list[NodeSummary]:
        return [self._summary(caller, node) for node in self._nodes]

    def _summary(self, caller: Caller, node: Node) -> NodeSummary:
        session = self._sessions.shown.get(node.id)
        return NodeSummary(
            **node.model_dump(include={"id", "kind", "project", "x", "y", "width", "height"}),
            title=session.title if session else node.title,
            agent=session.agent if session else None,
            state=session.status.state if session else None,
            rights=self._links.rights(caller, node.id),
        )


@module.operation("guide.read", route="GET /api/guides", for_agents=True, machine=NAMED_MACHINE)
async def read_guide(request: GuideRequest) -> Guide:
    """Read a short guide to these tools. Start with the overview."""
    skill = files(__package__) / "skills" / f"termyard-{request.name}" / "SKILL.md"
    return Guide(name=request.name, text=await asyncio.to_thread(skill.read_text, "utf-8"))


@module.operation("self.get", route="GET /api/self", for_agents=True, machine=NAMED_MACHINE)
async def get_self(
    sessions: SessionStore, summaries: NodeSummaries, registry: Registry, views: AgentViews, caller: Caller
) -> Identity:
    """Get your own session, its links, and the agents that you can start."""
    agents = [each.id for each in registry if views.of(each.id).availability != "missing"]
    if caller.session is None:
        return Identity(session=None, version=__version__, agents=agents)
    own = sessions.get(caller.session).view().model_dump(include=set(Identity.model_fields))
    links = [item for item in summaries.seen_by(caller) if item.rights and item.id != caller.session]
    return Identity(session=caller.session, version=__version__, agents=agents, links=links, **own)


@module.operation("canvas.overview", route="GET /api/canvas", for_agents=True, machine=NAMED_MACHINE)
async def get_overview(summaries: NodeSummaries, caller: Caller) -> Overview:
    """List all sessions, notes, groups and diffs, with their positions and your rights, but not their content."""
    return Overview(nodes=summaries.seen_by(caller))


@module.operation(
    "session.wait", route="POST /api/wait", for_agents=Right.READ.on("ids"), machine=machine_of("ids"), waits=True
)
async def wait_for_sessions(
    sessions: SessionStore,
    links: Links,
    states: InputStates,
    waits: Waits,
    transcripts: TranscriptWatch,
    caller: Caller,
    request: WaitRequest,
) -> WaitResult:
    """Wait until sessions have finished their turn or command, or one of them needs the user."""
    progress, ids = Progress(states), list(dict.fromkeys(request.ids))
    if caller.session in ids:
        raise Invalid("You can't wait for yourself.")
    stages: dict[str, Stage] = {}

    async def is_over() -> bool:
        links.require(caller, Right.READ, *ids)  # The user can remove a link during the wait.
        records = [sessions.get(id) for id in ids]
        stages.update({record.id: await progress.of(record) for record in records})
        if not request.through_requests and any(record.shown_status.request for record in records):
            return True
        return (any if request.until == "any" else all)(stage is not Stage.RUNNING for stage in stages.values())

    async def report(id: str) -> WaitedSession:
        await transcripts.catch_up(record := sessions.get(id))
        status = record.shown_status
        return WaitedSession(
            id=id,
            title=record.title,
            state=status.state,
            finished=stages[id] is Stage.FINISHED,
            ignored_prompt=stages[id] is Stage.NEVER_STARTED,
            needs_user=status.request.summary if status.request else None,
            last_message=record.conversation.last_message,
        )

    timed_out = not await waits.until(caller, request.timeout, is_over)
    return WaitResult(timed_out=timed_out, sessions=[await report(id) for id in ids])


@module.operation(
    "consent.wait", route="POST /api/consents/{id}/wait", for_agents=True, machine=THIS_MACHINE, waits=True
)
async def wait_for_consent(consents: Consents, waits: Waits, caller: Caller, request: ConsentRequest) -> ConsentOutcome:
    """Wait for the user to allow or deny a call that failed with `consent_pending`, and get its result."""
    consent = consents.get(caller.require_session(), request.id)

    async def is_over() -> bool:
        return consents.is_finished(consent)

    if not await waits.until(caller, request.timeout, is_over):
        return ConsentOutcome(verdict="pending")
    return ConsentOutcome(verdict=consent.verdict, result=consent.result, problem=consent.problem)
