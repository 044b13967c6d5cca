"""Stores the links between nodes, which give agents their rights. Removing a link revokes its rights at once."""

import asyncio
import secrets
from typing import Literal

from termyard.core.container import Service
from termyard.core.events import Event, on
from termyard.core.permissions import Caller, Permissions, Right
from termyard.core.tabs import Broadcast
from termyard.features.canvas.nodes import NOTE, SESSION, NodeAdded, NodeDeleted, NodeRemoved, NodeStore
from termyard.model.base import Output
from termyard.model.errors import Conflict, Invalid, NotFound
from termyard.store.database import Database, Row

MAX_LINKS = 2000


class Link(Output):
    """The session `source` may read the node `target`."""

    id: str
    source: str
    target: str
    may_write: bool = False
    """The source may also prompt the target session, or edit the target note."""
    opened: bool = False
    """The source opened the target, and so may close it."""


class LinkRow(Row):
    access_fields = ("may_write",)

    id: str
    source: str
    target: str
    may_write: bool
    opened: bool


class LinksMessage(Output):
    type: Literal["links"] = "links"
    links: list[Link]


class Links(Permissions, Service):
    """A link is hidden while one of its ends is closed, and comes back when that end is reopened."""

    def __init__(self, database: Database, nodes: NodeStore, broadcast: Broadcast) -> None:
        self._table = database.table(LinkRow)
        self._nodes = nodes
        self._broadcast = broadcast
        self._links: dict[tuple[str, str], Link] = {}
        self._lock = asyncio.Lock()
        self.shown: list[Link] = []

    async def start(self) -> None:
        self._links = {(row.source, row.target): row.to(Link) for row in (await self._table.load()).values()}
        self._publish()

    def between(self, source: str, target: str) -> Link | None:
        return self._links.get((source, target)) if target in self._nodes else None

    def rights(self, caller: Caller, target: str) -> list[Right]:
        if caller.session is None:
            return list(Right)
        if caller.session == target:
            return [Right.READ]
        if not (link := self.between(caller.session, target)):
            return []
        given = {Right.READ: True, Right.WRITE: link.may_write, Right.CLOSE: link.opened}
        return [right for right, is_given in given.items() if is_given]

    async def add(self, source: str, target: str, *, may_write: bool) -> Link:
        """Add a link. One that exists already keeps its rights."""
        if self._nodes.get(source).kind != SESSION or self._nodes.get(target).kind not in (SESSION, NOTE):
            raise Invalid("A link goes from a session to another session, or to a note.")
        if source == target:
            raise Invalid("A session can read itself without a link.")
        async with self._lock:
            if link := self.between(source, target):
                return await self._save(link.replace(may_write=may_write or link.may_write))
            if len(self.shown) >= MAX_LINKS:
                raise Conflict(f"There are {MAX_LINKS} links, which is the limit. Remove one first.")
            return await self._save(Link(id=secrets.token_hex(6), source=source, target=target, may_write=may_write))

    def link_opener(self, opener: str, target: str, *, may_write: bool) -> None:
        """Link an agent to the node that it has just opened."""
        link = Link(id=secrets.token_hex(6), source=opener, target=target, may_write=may_write, opened=True)
        self._links[opener, target] = link
        self._table.save_soon(link.id, LinkRow.of(link))
        self._publish()

    async def change(self, id: str, *, may_write: bool) -> Link:
        async with self._lock:
            return await self._save(self.get(id).replace(may_write=may_write))

    async def remove(self, id: str) -> None:
        async with self._lock:
            link = self.get(id)
            await self._table.delete(id)
            self._links.pop((link.source, link.target), None)
            self._publish()

    async def restore(self, source: str, target: str, link: Link | None) -> None:
        """Put back the link that two nodes had, or remove theirs if they had none."""
        if source not in self._nodes or target not in self._nodes:
            return
        if link:
            async with self._lock:
                await self._save(link)
        elif present := self.between(source, target):
            await self.remove(present.id)

    @on(NodeAdded, NodeRemoved)
    def update_for_nodes(self, event: Event) -> None:
        if isinstance(event, NodeAdded) and event.opened_by:
            self.link_opener(event.opened_by, event.node.id, may_write=event.node.kind == NOTE)
        self._publish()

    @on(NodeDeleted)
    def delete_links(self, event: NodeDeleted) -> None:
        for ends in [ends for ends in self._links if event.id in ends]:
            self._table.delete_soon(self._links.pop(ends).id)

    def get(self, id: str) -> Link:
        if link := next((each for each in self.shown if each.id == id), None):
            return link
        raise NotFound(f"There is no link {id!r}. It may have been removed in another tab.")

    async def _save(self, link: Link) -> Link:
        await self._table.save(link.id, LinkRow.of(link))
        self._links[link.source, link.target] = link
        self._publish()
        return link

    def _publish(self) -> None:
        shown = [link for link in self._links.values() if link.source in self._nodes and link.target in self._nodes]
        if shown != self.shown:
            self.shown = shown
            self._broadcast.send(LinksMessage(links=shown))
