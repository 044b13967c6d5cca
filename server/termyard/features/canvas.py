"""Where each session's node lies. A node's size is its terminal's, and is kept with the session."""

import itertools
import math
from collections.abc import Iterator
from typing import Annotated, Literal

from pydantic import Field

from termyard.features.core.broadcast import Broadcast
from termyard.features.core.module import Module
from termyard.features.core.services import Service
from termyard.features.sessions.model import DEFAULT_COLS, DEFAULT_ROWS, SessionChanged, SessionRemoved
from termyard.features.sessions.roster import Roster
from termyard.model.base import Input, Output
from termyard.model.errors import NotFound
from termyard.store.database import Database
from termyard.store.table import Table

Coordinate = Annotated[float, Field(ge=-1e6, le=1e6)]

module = Module("canvas")


def node_size(cols: int, rows: int) -> tuple[int, int]:
    """In pixels, as web/canvas/geometry.ts draws it."""
    return cols * 8 + 20, rows * 18 + 52


# New nodes fill a grid of slots, row by row.
GAP = 40
SLOT_WIDTH, SLOT_HEIGHT = (length + GAP for length in node_size(DEFAULT_COLS, DEFAULT_ROWS))
SLOTS_IN_A_ROW = 3


class Node(Output):
    id: str
    x: float
    y: float


class NodeChanged(Output):
    type: Literal["node"] = "node"
    node: Node


class Nodes(Output):
    nodes: list[Node]


class MoveRequest(Input):
    id: str
    x: Coordinate
    y: Coordinate


class Canvas(Service):
    def __init__(self, database: Database, roster: Roster, broadcast: Broadcast) -> None:
        self._table = Table(database, "nodes", Node)
        self._roster = roster
        self._broadcast = broadcast
        self.nodes: dict[str, Node] = {}

    async def start(self) -> None:
        for id, node in (await self._table.load()).items():
            if self._roster.find(id):
                self.nodes[id] = node
            else:
                await self._table.delete(id)
        for record in self._roster:
            self._place(record.id)
        self._broadcast.subscribe(self._follow)

    async def stop(self) -> None:
        await self._table.flush()

    async def move(self, node: Node) -> None:
        if node.id not in self.nodes:
            raise NotFound(f"There is no node {node.id!r}.")
        await self._table.save(node.id, node)
        if node.id in self.nodes:
            self._show(node)

    def _follow(self, message: Output) -> None:
        if isinstance(message, SessionChanged):
            self._place(message.session.id)
        elif isinstance(message, SessionRemoved):
            self.nodes.pop(message.session, None)  # Its row goes at the next start.

    def _place(self, id: str) -> None:
        if id in self.nodes:
            return
        taken = set().union(*(self._slots_under(node.id, node.x, node.y) for node in self.nodes.values()))
        slots = (divmod(index, SLOTS_IN_A_ROW) for index in itertools.count())
        corners = ((column * SLOT_WIDTH, row * SLOT_HEIGHT) for row, column in slots if (row, column) not in taken)
        x, y = next(corner for corner in corners if taken.isdisjoint(self._slots_under(id, *corner)))
        node = Node(id=id, x=x, y=y)
        self._table.save_soon(id, node)
        self._show(node)

    def _slots_under(self, id: str, x: float, y: float) -> Iterator[tuple[int, int]]:
        record = self._roster.get(id)
        width, height = node_size(record.cols, record.rows)
        columns = range(math.floor(x / SLOT_WIDTH), math.ceil((x + width) / SLOT_WIDTH))
        rows = range(math.floor(y / SLOT_HEIGHT), math.ceil((y + height) / SLOT_HEIGHT))
        return itertools.product(rows, columns)

    def _show(self, node: Node) -> None:
        self.nodes[node.id] = node
        self._broadcast.publish(NodeChanged(node=node))


@module.operation("canvas.list", route="GET /api/canvas/nodes")
async def list_nodes(canvas: Canvas) -> Nodes:
    """List where each session's node lies."""
    return Nodes(nodes=list(canvas.nodes.values()))


@module.operation("canvas.move", route="PATCH /api/canvas/nodes/{id}")
async def move_node(canvas: Canvas, request: MoveRequest) -> Node:
    """Move a session's node, in every tab."""
    node = Node(id=request.id, x=request.x, y=request.y)
    await canvas.move(node)
    return node
