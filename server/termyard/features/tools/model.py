"""What agents ask and are told. A model pays for each word, so these are briefer than what the page is sent."""

from typing import Annotated, Any, Literal

from pydantic import Field

from termyard.core.permissions import Right
from termyard.features.links.consents import Verdict
from termyard.model.base import Input, Output
from termyard.model.choices import Mode
from termyard.model.status import State
from termyard.model.tools import MAX_WAIT_SECONDS

GuideName = Literal["overview", "terminals", "canvas", "context", "agents"]
Timeout = Annotated[float, Field(ge=0, le=MAX_WAIT_SECONDS, description="In seconds.")]

# Below the minute after which many clients give up on a tool.
DEFAULT_WAIT_SECONDS = 50


class Item(Output):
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
    nodes: list[Item]


class Identity(Output):
    version: str
    agents: list[str]
    """Those that are not known to be missing."""
    session: str | None
    """The session whose token made the call, or null for the user."""
    agent: str | None = None
    title: str | None = None
    cwd: str | None = None
    project: str | None = None
    permission_mode: Mode | None = None
    permission_mode_name: str | None = None
    opened_by: str | None = None
    links: list[Item] = []


class WaitRequest(Input):
    ids: list[str] = Field(min_length=1, max_length=50)
    timeout: Timeout = DEFAULT_WAIT_SECONDS
    until: Literal["all", "any"] = "all"
    """Which of them must have finished."""
    through_requests: bool = False
    """Go on waiting while one needs the user."""


class Awaited(Output):
    id: str
    title: str
    state: State
    finished: bool
    ignored_prompt: bool
    """Its last prompt has started no turn, so it is waited for no longer."""
    needs_user: str | None
    """What it asks."""
    last_message: str | None
    """The start of it. `session.transcript` has it whole."""


class Waited(Output):
    timed_out: bool
    sessions: list[Awaited]


class ConsentRequest(Input):
    id: str
    timeout: Timeout = DEFAULT_WAIT_SECONDS


class ConsentOutcome(Output):
    verdict: Verdict
    result: dict[str, Any] | None = None
    """Of the call that was allowed."""
    problem: str | None = None


class GuideRequest(Input):
    name: GuideName = "overview"


class Guide(Output):
    name: GuideName
    text: str
