"""Operations by which an agent finds its bearings, and waits."""

import asyncio
from importlib.resources import files

from termyard import __version__
from termyard.agents.registry import Registry
from termyard.core.module import Module
from termyard.core.permissions import Caller, Right
from termyard.core.routing import NAMED_MACHINE, THIS_MACHINE, machine_of
from termyard.features.agents.views import AgentViews
from termyard.features.canvas.model import Node
from termyard.features.canvas.nodes import NodeStore
from termyard.features.input.progress import Stage
from termyard.features.input.state import InputStates
from termyard.features.links.consents import Consents
from termyard.features.links.links import Links
from termyard.features.status.transcripts import TranscriptWatch
from termyard.features.tools.connections import ToolConnectionMonitor, ToolConnectionRow
from termyard.features.tools.model import (
    Awaited,
    ConsentOutcome,
    ConsentRequest,
    Guide,
    GuideRequest,
    Identity,
    Item,
    Overview,
    Waited,
    WaitRequest,
)
from termyard.features.tools.waits import Progress, Waits
from termyard.model.errors import Invalid
from termyard.sessions.store import SessionStore

module = Module(services=[ToolConnectionMonitor], tables={"tool_connections": ToolConnectionRow})


class Items:
    def __init__(self, nodes: NodeStore, sessions: SessionStore, links: Links) -> None:
        self._nodes = nodes
        self._sessions = sessions
        self._links = links

    def seen_by(self, caller: Caller) -> list[Item]:
        return [self._item(caller, node) for node in self._nodes]

    def _item(self, caller: Caller, node: Node) -> Item:
        session = self._sessions.shown.get(node.id)
        return Item(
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
    sessions: SessionStore, items: Items, registry: Registry, views: AgentViews, caller: Caller
) -> Identity:
    """Say who is calling: your session, what it is linked to, and the agents that can be started."""
    agents = [each.id for each in registry if views.of(each.id).availability != "missing"]
    if caller.session is None:
        return Identity(session=None, version=__version__, agents=agents)
    own = sessions.get(caller.session).view().model_dump(include=set(Identity.model_fields))
    links = [item for item in items.seen_by(caller) if item.rights and item.id != caller.session]
    return Identity(session=caller.session, version=__version__, agents=agents, links=links, **own)


@module.operation("canvas.overview", route="GET /api/canvas", for_agents=True, machine=NAMED_MACHINE)
async def get_overview(items: Items, caller: Caller) -> Overview:
    """List all sessions, notes, groups and diffs, with their places and your rights, but none of their content."""
    return Overview(nodes=items.seen_by(caller))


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
) -> Waited:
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
        return (any if request.until == "any" else all)(stage is not Stage.UNDER_WAY for stage in stages.values())

    async def report(id: str) -> Awaited:
        await transcripts.catch_up(record := sessions.get(id))
        status = record.shown_status
        return Awaited(
            id=id,
            title=record.title,
            state=status.state,
            finished=stages[id] is Stage.FINISHED,
            ignored_prompt=stages[id] is Stage.NEVER_STARTED,
            needs_user=status.request.summary if status.request else None,
            last_message=record.conversation.last_message,
        )

    timed_out = not await waits.until(caller, request.timeout, is_over)
    return Waited(timed_out=timed_out, sessions=[await report(id) for id in ids])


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
