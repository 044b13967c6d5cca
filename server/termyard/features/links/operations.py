"""Operations with which the user adds, changes and removes links."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from termyard.core.module import Module
from termyard.core.permissions import Caller, Permissions
from termyard.core.routing import BY_ID, LastKnown, machine_of
from termyard.features.canvas.history import Step, UndoHistory, ValueChange
from termyard.features.links.consents import ConsentsRow
from termyard.features.links.links import Link, LinkRow, Links, LinksMessage
from termyard.model.base import IdRequest, Input, Output

module = Module(provides={Permissions: Links}, tables={"links": LinkRow, "consents": ConsentsRow})


class AddLinkRequest(Input):
    source: str
    target: str
    may_write: bool = False
    """The source may also prompt the target session, or edit the target note."""


class ChangeLinkRequest(IdRequest):
    may_write: bool


class LinkList(Output):
    links: list[Link]


@module.hello("links", replaced=LinksMessage)
def all_links(links: Links) -> list[Link]:
    return links.shown


@module.operation("link.list", route="GET /api/links", for_agents=False, machine=LastKnown(all_links))
async def list_links(links: Links) -> LinkList:
    """List the links."""
    return LinkList(links=links.shown)


@module.operation(
    "link.add", route="POST /api/links", for_agents=False, machine=machine_of("source", "target"), status=201
)
async def add_link(links: Links, history: UndoHistory, caller: Caller, request: AddLinkRequest) -> Link:
    """Let the session `source` read `target`, which is another session or a note."""
    with _undo_step("Add link", history, caller, links, request.source, request.target):
        return await links.add(request.source, request.target, may_write=request.may_write)


@module.operation("link.change", route="PATCH /api/links/{id}", for_agents=False, machine=BY_ID)
async def change_link(links: Links, history: UndoHistory, caller: Caller, request: ChangeLinkRequest) -> Link:
    """Allow or forbid a link's source to prompt or edit its target."""
    link = links.get(request.id)
    with _undo_step("Edit link", history, caller, links, link.source, link.target):
        return await links.change(request.id, may_write=request.may_write)


@module.operation("link.remove", route="DELETE /api/links/{id}", for_agents=False, machine=BY_ID)
async def remove_link(links: Links, history: UndoHistory, caller: Caller, request: IdRequest) -> None:
    """Remove a link, and the rights that it gave."""
    link = links.get(request.id)
    with _undo_step("Remove link", history, caller, links, link.source, link.target):
        await links.remove(request.id)


@contextmanager
def _undo_step(
    label: str, history: UndoHistory, caller: Caller, links: Links, source: str, target: str
) -> Iterator[None]:
    """Record what happens meanwhile to the link between two nodes."""
    read = partial(links.between, source, target)
    before = read()
    yield
    change = ValueChange(before, read(), read, partial(links.restore, source, target))
    history.record(caller, Step(label, values=[change]))
