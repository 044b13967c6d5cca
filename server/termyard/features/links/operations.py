"""Operations with which the user adds, changes and removes links."""

from termyard.core.module import Module
from termyard.core.permissions import Permissions
from termyard.core.routing import BY_ID, LastKnown, machine_of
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
async def add_link(links: Links, request: AddLinkRequest) -> Link:
    """Let the session `source` read `target`, which is another session or a note."""
    return await links.add(request.source, request.target, may_write=request.may_write)


@module.operation("link.change", route="PATCH /api/links/{id}", for_agents=False, machine=BY_ID)
async def change_link(links: Links, request: ChangeLinkRequest) -> Link:
    """Allow or forbid a link's source to prompt or edit its target."""
    return await links.change(request.id, may_write=request.may_write)


@module.operation("link.remove", route="DELETE /api/links/{id}", for_agents=False, machine=BY_ID)
async def remove_link(links: Links, request: IdRequest) -> None:
    """Remove a link, and the rights that it gave."""
    await links.remove(request.id)
