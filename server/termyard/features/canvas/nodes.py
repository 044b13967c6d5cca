"""The nodes on the canvas, and the store that saves every change to them and sends it to every tab."""

import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Annotated, Literal, Self

from pydantic import Field

from termyard.core.container import Service
from termyard.core.events import Event, Events, on
from termyard.core.module import NodeKind
from termyard.core.tabs import Broadcast, Tab, TabClosed
from termyard.features.canvas.geometry import Box, space_in_view, space_near
from termyard.features.projects import Projects
from termyard.model.base import Output
from termyard.model.errors import Conflict, NotFound, Unavailable
from termyard.sessions.events import SessionChanged
from termyard.sessions.lifecycle import SessionLifecycle
from termyard.sessions.model import MAX_COLS, MAX_ROWS, MIN_COLS, MIN_ROWS, Grid
from termyard.sessions.record import SessionRecord
from termyard.sessions.store import SessionStore
from termyard.store.database import Database, Row, Write

SESSION, NOTE, GROUP = "session", "note", "group"
NOTE_KIND, GROUP_KIND = NodeKind(NOTE, 360, 280), NodeKind(GROUP, 900, 700)
MAX_NOTE_LENGTH = 50_000
# These are in pixels, and must match how the page draws a terminal and its frame.
CELL_WIDTH, CELL_HEIGHT, FRAME_WIDTH, FRAME_HEIGHT = 8, 18, 20, 52

Coordinate = Annotated[float, Field(ge=-1e6, le=1e6)]
Length = Annotated[float, Field(ge=40, le=1e6)]

# While no tab shows the project, nodes fill rows that are three terminals wide.
DEFAULT_VIEWPORT = Box(0, 0, 2600, 1e6)

MAX_NODES = 1000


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
    """Empty for a session's node, which shows the session's title."""
    text: str = ""
    """A note's Markdown."""
    revision: int = 0
    """Counts the writes of its text."""
    settings: dict[str, str] = {}
    """Other data that its kind needs."""

    @property
    def box(self) -> Box:
        return Box(self.x, self.y, self.width, self.height)

    def at(self, box: Box) -> Self:
        return self.replace(**box._asdict())

    def shifted(self, right: float, down: float) -> Self:
        return self.replace(x=self.x + right, y=self.y + down)

    def contains(self, other: Self) -> bool:
        """Whether this is a group with `other` in it. A terminal that outgrows the frame stays a member."""
        if self.kind != GROUP or other.id == self.id or other.project != self.project:
            return False
        if other.kind == GROUP:
            return self.box.contains(other.box) and self.box != other.box
        return self.box.contains_point(*other.box.centre)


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
    # The session whose agent added it, with an operation such as `canvas.add`.
    opened_by: str | None = None
    is_reopened: bool = False


@dataclass(frozen=True)
class NodeRemoved(Event):
    """A node has been closed. It may be reopened, with the same id."""

    id: str
    # The node as it was.
    node: Node | None = None


@dataclass(frozen=True)
class NodesTransferred(Event):
    """Nodes have been moved to another project."""

    nodes: list[Node]


@dataclass(frozen=True)
class NodeDeleted(Event):
    """A closed node has been deleted, and can't be reopened."""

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


class Viewports:
    """Remembers which part of which canvas each tab shows, so that a new node can be put in view."""

    def __init__(self) -> None:
        self._by_tab: dict[Tab, tuple[str, Box]] = {}

    def set(self, tab: Tab, project: str, viewport: Box) -> None:
        self._by_tab.pop(tab, None)
        self._by_tab[tab] = project, viewport

    def of(self, project: str) -> Box:
        """Return the project's viewport that moved last."""
        return next((box for shown, box in reversed(self._by_tab.values()) if shown == project), DEFAULT_VIEWPORT)

    @on(TabClosed)
    def forget_tab(self, event: TabClosed) -> None:
        self._by_tab.pop(event.tab, None)


@dataclass(eq=False)
class NodeStore(Service):
    """Stores the open nodes. A session's node has the session's id and project, and the size of its terminal."""

    _database: Database
    _sessions: SessionStore
    _lifecycle: SessionLifecycle
    _projects: Projects
    _viewports: Viewports
    _events: Events
    _broadcast: Broadcast

    def __post_init__(self) -> None:
        self._table = self._database.table(NodeRow)
        self._nodes: dict[str, Node] = {}
        # The former nodes of the sessions that are being reopened.
        self._reopening: dict[str, Node] = {}
        # The nodes of the sessions that the database has lost, which may yet come back.
        self._orphans: dict[str, Node] = {}

    async def start(self) -> None:
        for id, row in (await self._table.load()).items():
            is_orphan = row.kind == SESSION and not self._sessions.find(id)
            nodes = self._orphans if is_orphan else self._nodes
            nodes[id] = row.to(Node).replace(project=self._projects.or_home(row.project))
        for record in self._sessions:
            self._sync(record)

    def __iter__(self) -> Iterator[Node]:
        return iter(list(self._nodes.values()))

    def __contains__(self, id: str) -> bool:
        return id in self._nodes

    def __len__(self) -> int:
        return len(self._nodes)

    def find(self, id: str | None) -> Node | None:
        return self._nodes.get(id or "")

    def get(self, id: str) -> Node:
        if id not in self._nodes:
            raise NotFound(f"There is no item {id!r}. It may have been closed in another tab.")
        return self._nodes[id]

    def of(self, project: str) -> list[Node]:
        return [node for node in self._nodes.values() if node.project == project]

    def find_space(self, project: str, size: Box, *, beside: str | None = None) -> Box:
        nodes, neighbour = self.of(project), self._nodes.get(beside or "")
        if neighbour and neighbour.project == project:
            taken = [node.box for node in nodes if not node.contains(neighbour)]
            return space_near(size.at(neighbour.x, neighbour.y), taken)
        return space_in_view(size, [node.box for node in nodes], self._viewports.of(project))

    def place_again(self, node: Node) -> Node:
        """Place a closed node where it was, or next to what has taken that place."""
        node = node.replace(project=self._projects.or_home(node.project))
        taken = [each.box for each in self.of(node.project) if not (each.contains(node) or node.contains(each))]
        return node.at(space_near(node.box, taken))

    def draft(self, kind: NodeKind, project: str) -> Node:
        """Make a node that has yet to be placed and added."""
        id, project = secrets.token_hex(6), self._projects.get(project).id
        return Node(id=id, kind=kind.name, project=project, x=0, y=0, width=kind.width, height=kind.height)

    async def add(self, node: Node, *more: Write, opened_by: str | None = None, is_reopened: bool = False) -> None:
        """Store a node, in one transaction with `more`."""
        if len(self._nodes) >= MAX_NODES:
            raise Conflict(f"There are {MAX_NODES} items on the canvas, which is the limit. Close one first.")
        await self._database.commit(self._saving(node), *more)
        self._publish(node)
        self._events.publish(NodeAdded(node, opened_by, is_reopened))

    async def change(self, nodes: Sequence[Node]) -> list[Node]:
        """Store all of the nodes or none. Return them as they are now, without any that was closed meanwhile."""
        before = {node.id: self.get(node.id) for node in nodes}
        await self._database.commit(*map(self._saving, nodes))
        failure = None
        for node in nodes:
            if node.id not in self._nodes:
                self._table.delete_soon(node.id)
            elif record := self._sessions.find(node.id):
                try:
                    self._change_session(record, before[node.id], node)
                except Unavailable as error:  # The PTY host is restarting. The node has moved, and keeps its size.
                    self._sync(record)
                    failure = error
            else:
                self._publish(node)
        if transferred := [each for each in nodes if each.id in self and each.project != before[each.id].project]:
            self._events.publish(NodesTransferred(transferred))
        if failure:
            raise failure
        return [self._nodes[node.id] for node in nodes if node.id in self._nodes]

    async def remove(self, id: str, *more: Write) -> None:
        """Remove a node, in one transaction with `more`."""
        await self._database.commit(self._table.deleting(id), *more)
        self._unpublish(id)

    def put_soon(self, node: Node) -> None:
        """Add or move a node at once, and store it in the background. A session's node must keep its size."""
        if node != self._nodes.get(node.id):
            is_new = node.id not in self._nodes
            self._database.defer(self._saving(node))
            self._publish(node)
            if is_new:
                self._events.publish(NodeAdded(node, is_reopened=node.id in self._reopening))

    def remove_soon(self, id: str) -> None:
        self._table.delete_soon(id)
        self._unpublish(id)

    @contextmanager
    def reopening(self, node: Node) -> Iterator[Write]:
        """Give a session its former place if it is reopened meanwhile. Yield the write that stores that place."""
        self._reopening[node.id] = node
        try:
            yield self._saving(node)
        finally:
            del self._reopening[node.id]

    @on(SessionChanged)
    def sync_session(self, event: SessionChanged) -> None:
        self._sync(event.session)

    def _sync(self, record: SessionRecord) -> None:
        if node := self._nodes.get(record.id):
            if (fitted := _fitted(node, record)) != node:
                self._publish(fitted)
            return
        if node := self._reopening.get(record.id) or self._orphans.pop(record.id, None):
            node = self.place_again(_fitted(node, record))
        else:
            box = self.find_space(record.project, box_for(record.own_size), beside=record.parent or record.opened_by)
            node = Node(id=record.id, kind=SESSION, project=record.project, **box._asdict())
        self.put_soon(node)

    def _change_session(self, record: SessionRecord, before: Node, node: Node) -> None:
        self._nodes[node.id] = node
        if node.project != record.project:
            self._sessions.move(record, node.project)
        if (grid := grid_for(node.box)) != grid_for(before.box):
            self._lifecycle.set_own_size(node.id, grid.cols, grid.rows)
        self._publish(_fitted(node, record))

    def _saving(self, node: Node) -> Write:
        return self._table.saving(node.id, NodeRow.of(node))

    def _publish(self, node: Node) -> None:
        self._nodes[node.id] = node
        self._broadcast.send(NodeMessage(node=node))

    def _unpublish(self, id: str) -> None:
        if node := self._nodes.pop(id, None):
            self._events.publish(NodeRemoved(id, node))
            self._broadcast.send(NodeRemovedMessage(node=id))


def _fitted(node: Node, record: SessionRecord) -> Node:
    box = box_for(record.own_size).at(node.x, node.y)
    return node if (node.box, node.project) == (box, record.project) else node.at(box).replace(project=record.project)
