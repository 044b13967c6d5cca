"""The store of open nodes. Every change passes through here, to the database and to every tab."""

import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from termyard.core.container import Service
from termyard.core.events import Events, on
from termyard.core.module import NodeKind
from termyard.core.tabs import Broadcast
from termyard.features.canvas.geometry import Box, room_in_view, room_near
from termyard.features.canvas.model import (
    SESSION,
    Node,
    NodeAdded,
    NodeMessage,
    NodeRemoved,
    NodeRemovedMessage,
    NodeRow,
    box_for,
    grid_for,
)
from termyard.features.canvas.viewports import Viewports
from termyard.features.projects import Projects
from termyard.model.errors import Conflict, NotFound
from termyard.sessions.events import SessionChanged
from termyard.sessions.lifecycle import SessionLifecycle
from termyard.sessions.record import SessionRecord
from termyard.sessions.store import SessionStore
from termyard.store.database import Database, Write

MAX_NODES = 1000


class NodeStore(Service):
    """A session's node has the session's id, its project, and the size of its terminal."""

    def __init__(
        self,
        database: Database,
        sessions: SessionStore,
        lifecycle: SessionLifecycle,
        projects: Projects,
        viewports: Viewports,
        events: Events,
        broadcast: Broadcast,
    ) -> None:
        self._database = database
        self._table = database.table(NodeRow)
        self._sessions = sessions
        self._lifecycle = lifecycle
        self._projects = projects
        self._viewports = viewports
        self._events = events
        self._broadcast = broadcast
        self._nodes: dict[str, Node] = {}
        # The former nodes of the sessions that are being reopened.
        self._reopening: dict[str, Node] = {}

    async def start(self) -> None:
        for id, row in (await self._table.load()).items():
            self._nodes[id] = row.to(Node).but(project=self._projects.or_home(row.project))
        for record in self._sessions:
            self._follow(record)

    def __iter__(self) -> Iterator[Node]:
        return iter(list(self._nodes.values()))

    def __contains__(self, id: str) -> bool:
        return id in self._nodes

    def get(self, id: str) -> Node:
        if id not in self._nodes:
            raise NotFound(f"There is no node {id!r}. It may have been closed in another tab.")
        return self._nodes[id]

    def of(self, project: str) -> list[Node]:
        return [node for node in self._nodes.values() if node.project == project]

    def find_room(self, project: str, size: Box, *, beside: str | None = None) -> Box:
        nodes, neighbour = self.of(project), self._nodes.get(beside or "")
        if neighbour and neighbour.project == project:
            taken = [node.box for node in nodes if not node.holds(neighbour)]
            return room_near(size.at(neighbour.x, neighbour.y), taken)
        return room_in_view(size, [node.box for node in nodes], self._viewports.of(project))

    def back_in_place(self, node: Node) -> Node:
        """Place a closed node where it was, or next to what has taken that place."""
        node = node.but(project=self._projects.or_home(node.project))
        taken = [each.box for each in self.of(node.project) if not (each.holds(node) or node.holds(each))]
        return node.at(room_near(node.box, taken))

    def draft(self, kind: NodeKind, project: str) -> Node:
        """Make a node that has yet to be placed and added."""
        id, project = secrets.token_hex(6), self._projects.get(project).id
        return Node(id=id, kind=kind.name, project=project, x=0, y=0, width=kind.width, height=kind.height)

    async def add(self, node: Node, *more: Write, opened_by: str | None = None) -> None:
        """Store a node, in one transaction with `more`."""
        if len(self._nodes) >= MAX_NODES:
            raise Conflict(f"There are {MAX_NODES} nodes, which is the limit. Close one first.")
        await self._database.commit(self._saving(node), *more)
        self._show(node)
        self._events.publish(NodeAdded(node, opened_by))

    async def change(self, nodes: Sequence[Node]) -> list[Node]:
        """Store all of the nodes or none. Return them as they are now, without any that was closed meanwhile."""
        before = {node.id: self.get(node.id) for node in nodes}
        await self._database.commit(*map(self._saving, nodes))
        for node in nodes:
            if node.id not in self._nodes:
                self._table.delete_soon(node.id)
            elif record := self._sessions.find(node.id):
                self._change_session(record, before[node.id], node)
            else:
                self._show(node)
        return [self._nodes[node.id] for node in nodes if node.id in self._nodes]

    async def remove(self, id: str, *more: Write) -> None:
        """Remove a node, in one transaction with `more`."""
        await self._database.commit(self._table.deleting(id), *more)
        self._hide(id)

    def remove_soon(self, id: str) -> None:
        self._table.delete_soon(id)
        self._hide(id)

    @contextmanager
    def reopening(self, node: Node) -> Iterator[Write]:
        """Give a session its former place if it is reopened meanwhile. Yield the write that stores that place."""
        self._reopening[node.id] = node
        try:
            yield self._saving(node)
        finally:
            del self._reopening[node.id]

    @on(SessionChanged)
    def follow_session(self, event: SessionChanged) -> None:
        self._follow(event.session)

    def _follow(self, record: SessionRecord) -> None:
        if node := self._nodes.get(record.id):
            if (fitted := _fitted(node, record)) != node:
                self._show(fitted)
            return
        if node := self._reopening.get(record.id):
            node = self.back_in_place(_fitted(node, record))
        else:
            box = self.find_room(record.project, box_for(record.own_size), beside=record.parent or record.opened_by)
            node = Node(id=record.id, kind=SESSION, project=record.project, **box._asdict())
        self._database.defer(self._saving(node))
        self._show(node)
        self._events.publish(NodeAdded(node))

    def _change_session(self, record: SessionRecord, before: Node, node: Node) -> None:
        self._nodes[node.id] = node
        if (grid := grid_for(node.box)) != grid_for(before.box):
            self._lifecycle.resize(node.id, grid.cols, grid.rows)
        if node.project != record.project:
            self._sessions.move(record, node.project)
        self._show(_fitted(node, record))

    def _saving(self, node: Node) -> Write:
        return self._table.saving(node.id, NodeRow.of(node))

    def _show(self, node: Node) -> None:
        self._nodes[node.id] = node
        self._broadcast.send(NodeMessage(node=node))

    def _hide(self, id: str) -> None:
        if self._nodes.pop(id, None):
            self._events.publish(NodeRemoved(id))
            self._broadcast.send(NodeRemovedMessage(node=id))


def _fitted(node: Node, record: SessionRecord) -> Node:
    box = box_for(record.own_size).at(node.x, node.y)
    return node if (node.box, node.project) == (box, record.project) else node.at(box).but(project=record.project)
