"""Nodes that were closed, and can be brought back."""

from datetime import UTC, datetime

from pydantic import BaseModel

from termyard.features.canvas.board import Board
from termyard.features.canvas.model import SESSION, Node
from termyard.features.core.services import Service
from termyard.features.projects import Projects
from termyard.features.sessions.conversations import Conversations
from termyard.features.sessions.lifecycle import Lifecycle
from termyard.features.sessions.record import Record
from termyard.features.sessions.uploads import Uploads
from termyard.model.base import Output
from termyard.model.errors import NotFound
from termyard.status.tracked import truncate
from termyard.store.database import Database
from termyard.store.table import Table

# Of each kind, so that a day of closing shells pushes no note out. What agents close is counted apart too.
KEPT = 50


class ClosedNode(Output):
    id: str
    kind: str
    project: str
    title: str
    closed_at: datetime
    agent: str | None
    cwd: str | None
    can_resume: bool
    """Reopening brings its conversation back. Otherwise its program starts afresh."""


class Remains(BaseModel):
    node: Node
    closed_at: datetime
    record: Record | None
    is_agents: bool = False

    @property
    def shelf(self) -> tuple[str, bool]:
        return self.node.kind, self.is_agents


class Closed(Service):
    def __init__(
        self,
        database: Database,
        board: Board,
        projects: Projects,
        lifecycle: Lifecycle,
        conversations: Conversations,
        uploads: Uploads,
    ) -> None:
        self._table = Table(database, "closed_nodes", Remains)
        self._board = board
        self._projects = projects
        self._lifecycle = lifecycle
        self._conversations = conversations
        self._uploads = uploads
        self._remains: dict[str, Remains] = {}
        lifecycle.keep_closed = self._keep_session

    async def start(self) -> None:
        for id, remains in (await self._table.load()).items():
            if id in self._board.nodes:  # The last server died halfway through closing or reopening it.
                self._table.delete_soon(id)
            else:
                self._remains[id] = remains

    def __contains__(self, id: str) -> bool:
        return id in self._remains

    @property
    def newest_first(self) -> list[ClosedNode]:
        return [self._view(remains) for remains in reversed(self._remains.values())]

    async def close(self, id: str, *, by_agent: bool = False) -> None:
        node = self._board.get(id)
        if node.kind == SESSION:
            await self._lifecycle.close(id)
        else:
            remains = Remains(node=node, closed_at=datetime.now(UTC), record=None, is_agents=by_agent)
            await self._table.save(id, remains)
            await self._board.remove(id)
            await self._shelve(remains)

    async def reopen(self, id: str) -> Node:
        remains = self._take(id)
        try:
            if remains.record:
                self._board.returning[id] = remains.node
                await self._conversations.reopen(remains.record)
            else:
                await self._board.add(self._board.back_in_place(remains.node))
        except Exception:
            self._remains[id] = remains
            raise
        finally:
            self._board.returning.pop(id, None)
        self._table.delete_soon(id)
        return self._board.get(id)

    async def forget(self, id: str) -> None:
        self._take(id)
        self._table.delete_soon(id)
        await self._uploads.remove(id)

    def _take(self, id: str) -> Remains:
        if id not in self._remains:
            raise NotFound(f"There is no closed node {id!r}. It may have been reopened in another tab.")
        return self._remains.pop(id)

    async def _keep_session(self, record: Record) -> bool:
        """A full disk does not stand in the way, since the terminal may be what is filling it."""
        if record.sign_in or record.id not in self._board.nodes:
            return False
        kept = record.model_copy(update={"token": "", "timeline": []})
        node, is_agents = self._board.get(record.id), record.opened_by is not None
        remains = Remains(node=node, closed_at=datetime.now(UTC), record=kept, is_agents=is_agents)
        self._table.save_soon(record.id, remains)
        await self._table.settle()
        await self._shelve(remains)
        return True

    async def _shelve(self, remains: Remains) -> None:
        self._remains[remains.node.id] = remains
        for id in [id for id, each in self._remains.items() if each.shelf == remains.shelf][:-KEPT]:
            if id in self:
                await self.forget(id)

    def _view(self, remains: Remains) -> ClosedNode:
        node, record = remains.node, remains.record
        first_line = node.text.strip().partition("\n")[0].lstrip("# ")
        return ClosedNode(
            id=node.id,
            kind=node.kind,
            project=self._projects.or_home(node.project),
            title=record.title if record else node.title or truncate(first_line, 80) or node.kind.capitalize(),
            closed_at=remains.closed_at,
            agent=record.agent if record else None,
            cwd=record.cwd if record else None,
            can_resume=record is not None and record.can_resume,
        )
