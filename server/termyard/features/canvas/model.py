"""A node: as clients see it, as it is stored, and the events in its life."""

from dataclasses import dataclass
from typing import Annotated, Literal, Self

from pydantic import Field

from termyard.core.events import Event
from termyard.features.canvas.geometry import Box
from termyard.model.base import Output
from termyard.sessions.model import MAX_COLS, MAX_ROWS, MIN_COLS, MIN_ROWS, Grid
from termyard.store.database import Row

SESSION, NOTE, GROUP = "session", "note", "group"
MAX_NOTE_LENGTH = 50_000
# In pixels, as web/canvas/geometry.ts draws a terminal and the frame around it.
CELL_WIDTH, CELL_HEIGHT, FRAME_WIDTH, FRAME_HEIGHT = 8, 18, 20, 52

Coordinate = Annotated[float, Field(ge=-1e6, le=1e6)]
Length = Annotated[float, Field(ge=40, le=1e6)]


class Node(Output):
    id: str
    """A session's node has the session's id."""
    kind: str
    """`session`, `note`, `group`, `diff`, or a kind that a plug-in has added."""
    project: str
    x: float
    y: float
    width: float
    height: float
    title: str = ""
    """Empty for a session, which has its own."""
    text: str = ""
    """A note's Markdown."""
    revision: int = 0
    """Counts the writes of its text."""
    settings: dict[str, str] = {}
    """What else its kind needs."""

    @property
    def box(self) -> Box:
        return Box(self.x, self.y, self.width, self.height)

    def but(self, **changes: object) -> Self:
        return self.model_copy(update=changes)

    def at(self, box: Box) -> Self:
        return self.but(**box._asdict())

    def shifted(self, right: float, down: float) -> Self:
        return self.but(x=self.x + right, y=self.y + down)

    def holds(self, other: Self) -> bool:
        """A group's members are what lies in it. A terminal that outgrows its frame stays one."""
        if self.kind != GROUP or other.id == self.id or other.project != self.project:
            return False
        if other.kind == GROUP:
            return self.box.holds(other.box) and self.box != other.box
        return self.box.holds_point(*other.box.centre)


class NodeRow(Row):
    id: str
    kind: str
    project: str
    x: float
    y: float
    width: float
    height: float
    title: str
    text: str
    revision: int
    settings: dict[str, str]


@dataclass(frozen=True)
class NodeAdded(Event):
    node: Node
    # The session whose agent has added it with `canvas.add` or a like operation.
    opened_by: str | None = None


@dataclass(frozen=True)
class NodeRemoved(Event):
    """A node has been closed. It may be reopened, with the same id."""

    id: str


@dataclass(frozen=True)
class NodeDeleted(Event):
    """A closed node has gone for good."""

    id: str


class NodeMessage(Output):
    type: Literal["node"] = "node"
    node: Node


class NodeRemovedMessage(Output):
    type: Literal["node_removed"] = "node_removed"
    node: str


def box_for(grid: Grid) -> Box:
    return Box(0, 0, grid.cols * CELL_WIDTH + FRAME_WIDTH, grid.rows * CELL_HEIGHT + FRAME_HEIGHT)


def grid_for(box: Box) -> Grid:
    cols, rows = round((box.width - FRAME_WIDTH) / CELL_WIDTH), round((box.height - FRAME_HEIGHT) / CELL_HEIGHT)
    return Grid(cols=min(max(cols, MIN_COLS), MAX_COLS), rows=min(max(rows, MIN_ROWS), MAX_ROWS))
