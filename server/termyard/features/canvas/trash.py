"""The trash: nodes that were closed, and can be reopened."""

from dataclasses import dataclass
from datetime import datetime

from termyard.core.container import Service
from termyard.core.events import Events, on
from termyard.features.canvas.nodes import SESSION, Node, NodeDeleted, NodeRow, NodeStore
from termyard.features.conversations.backups import TranscriptBackups
from termyard.features.conversations.restarts import Conversations
from termyard.features.projects import Projects
from termyard.model import clock
from termyard.model.base import Output
from termyard.model.errors import NotFound
from termyard.sessions.events import SessionClosed, SessionDeleted
from termyard.sessions.lifecycle import SessionLifecycle
from termyard.sessions.record import SessionRecord
from termyard.sessions.rows import SessionRow
from termyard.status.tracked import truncate
from termyard.store.database import Database, Row

# The trash keeps this many nodes of each kind, so that closing many shells pushes no note out. Agents' nodes are
# counted separately.
MAX_KEPT = 50


class ClosedNode(Output):
    id: str
    kind: str
    project: str
    title: str
    closed_at: datetime
    agent: str | None
    cwd: str | None
    can_resume: bool
    """Reopening it brings its conversation back. Otherwise its program starts afresh."""


class TrashRow(Row):
    node: NodeRow
    closed_at: datetime
    record: SessionRow | None
    by_agent: bool

    def verify(self) -> None:
        if self.record:
            self.record.verify()

    @property
    def category(self) -> tuple[str, bool]:
        return self.node.kind, self.by_agent


@dataclass(eq=False)
class Trash(Service):
    _database: Database
    _nodes: NodeStore
    _projects: Projects
    _lifecycle: SessionLifecycle
    _conversations: Conversations
    _backups: TranscriptBackups
    _events: Events

    def __post_init__(self) -> None:
        self._table = self._database.table(TrashRow)
        self._rows: dict[str, TrashRow] = {}

    async def start(self) -> None:
        self._rows = await self._table.load()
        self._backups.adopt(self.records)

    def __contains__(self, id: str) -> bool:
        return id in self._rows

    def get(self, id: str) -> Node:
        if id not in self._rows:
            raise NotFound(f"There is no closed item {id!r}. It may have been reopened or deleted in another tab.")
        return self._rows[id].node.to(Node)

    @property
    def records(self) -> list[SessionRecord]:
        """The closed sessions, newest first."""
        return [row.record.to_record() for row in reversed(self._rows.values()) if row.record]

    @property
    def newest_first(self) -> list[ClosedNode]:
        return [self._view(row) for row in reversed(self._rows.values())]

    async def close(self, id: str, *, by_agent: bool = False) -> None:
        node = self._nodes.get(id)
        if node.kind == SESSION:
            await self._lifecycle.close(id)
        else:
            row = TrashRow(node=NodeRow.of(node), closed_at=clock.now(), record=None, by_agent=by_agent)
            await self._nodes.remove(id, self._table.saving(id, row))
            self._keep(row)

    @on(SessionClosed)
    def keep_session(self, event: SessionClosed) -> None:
        """Move a closed session to the trash. The writes are deferred, so this works even if the disk is full."""
        record, node = event.session, NodeRow.of(self._nodes.get(event.session.id))
        saved = SessionRow.of(record).model_copy(update={"token": "", "timeline": []})
        row = TrashRow(node=node, closed_at=clock.now(), record=saved, by_agent=record.opened_by is not None)
        self._nodes.remove_soon(record.id)
        if record.sign_in:
            self._delete(row)
        else:
            self._table.save_soon(record.id, row)
            self._keep(row)

    async def reopen(self, id: str) -> Node:
        row = self._take(id)
        node, deleting = row.node.to(Node), self._table.deleting(id)
        try:
            if row.record:
                with self._nodes.reopening(node) as saving:
                    project = self._projects.or_home(row.record.project)
                    await self._conversations.reopen(row.record.to_record(), project, deleting, saving)
            else:
                await self._nodes.add(self._nodes.place_again(node), deleting, is_reopened=True)
        except Exception:
            if id not in self._nodes:
                self._rows[id] = row
            raise
        return self._nodes.get(id)

    def forget(self, id: str) -> None:
        self._delete(self._take(id))

    def discard(self, id: str) -> None:
        """Drop the row of a session that has turned out to be open. Its files stay."""
        if self._rows.pop(id, None):
            self._table.delete_soon(id)

    def _take(self, id: str) -> TrashRow:
        self.get(id)
        return self._rows.pop(id)

    def _keep(self, row: TrashRow) -> None:
        self._rows[row.node.id] = row
        for id in [id for id, each in self._rows.items() if each.category == row.category][:-MAX_KEPT]:
            self.forget(id)

    def _delete(self, row: TrashRow) -> None:
        self._table.delete_soon(row.node.id)
        self._events.publish(NodeDeleted(row.node.id))
        if row.record:
            self._events.publish(SessionDeleted(row.record.to_record()))

    def _view(self, row: TrashRow) -> ClosedNode:
        node, record = row.node, row.record.to_record() if row.record else None
        first_line = node.text.strip().partition("\n")[0].lstrip("# ")
        return ClosedNode(
            id=node.id,
            kind=node.kind,
            project=self._projects.or_home(node.project),
            title=record.title if record else node.title or truncate(first_line, 80) or node.kind.capitalize(),
            closed_at=clock.to_wall(row.closed_at),
            agent=record.agent if record else None,
            cwd=record.cwd if record else None,
            can_resume=record is not None and record.can_resume,
        )
