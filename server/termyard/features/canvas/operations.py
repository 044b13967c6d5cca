"""Operations that add, arrange, close and reopen the nodes of a canvas."""

from collections.abc import Iterator
from typing import Annotated, Literal

from pydantic import Field, StringConstraints

from termyard.core.module import Module
from termyard.core.permissions import Caller, Right
from termyard.core.product import Product
from termyard.core.routing import BY_ID, NAMED_MACHINE, AllMachines, LastKnown, machine_of
from termyard.core.tabs import Tab, TabMessage
from termyard.features.canvas.editor import CanvasEditor, frame_around
from termyard.features.canvas.geometry import Box
from termyard.features.canvas.history import Step
from termyard.features.canvas.nodes import (
    GROUP,
    GROUP_KIND,
    MAX_NODES,
    MAX_NOTE_LENGTH,
    NOTE_KIND,
    Coordinate,
    Length,
    Node,
    NodeMessage,
    NodeRemovedMessage,
    NodeRow,
    NodeStore,
    Viewports,
)
from termyard.features.canvas.trash import ClosedNode, Trash, TrashRow
from termyard.features.projects import HOME, Projects
from termyard.model.base import IdRequest, Input, Output
from termyard.model.errors import Conflict, Invalid

Ids = Annotated[list[str], Field(min_length=1, max_length=MAX_NODES)]
NodeTitle = Annotated[str, StringConstraints(strip_whitespace=True, max_length=200)]
NoteText = Annotated[str, Field(max_length=MAX_NOTE_LENGTH)]

module = Module(
    tables={"nodes": NodeRow, "closed_nodes": TrashRow},
    node_kinds=[NOTE_KIND, GROUP_KIND],
)


class NodesRequest(Input):
    ids: Ids


class Placement(Input):
    x: Coordinate | None = None
    y: Coordinate | None = None
    width: Length | None = None
    """A session's node takes the nearest size that a terminal can have."""
    height: Length | None = None
    title: NodeTitle | None = None

    def given(self) -> dict[str, object]:
        return self.model_dump(include=set(Placement.model_fields), exclude_none=True)


class NodePatch(IdRequest, Placement):
    """Fields that are left out stay as they are."""


class ArrangeRequest(Input):
    nodes: list[NodePatch] = Field(min_length=1, max_length=MAX_NODES)


class AddNodeRequest(Placement):
    """Without `x` and `y`, the node is put in free space."""

    kind: str
    """`note` or `group`."""
    project: str | None = None
    """Defaults to an agent's own project, or else `home`."""
    text: NoteText = ""
    around: Ids | None = None
    """For a group: the nodes to draw it around. They are gathered first if others lie between them."""


class WriteNoteRequest(IdRequest):
    text: NoteText
    base: NoteText | None = None
    """The text that you edited. Give it to keep what others have written since."""


class TidyRequest(Input):
    project: str = HOME
    ids: Ids | None = None


class TransferRequest(NodesRequest):
    project: str


class Nodes(Output):
    nodes: list[Node]


class ClosedNodes(Output):
    closed: list[ClosedNode]


class UndoResult(Output):
    label: str
    """The step's label, such as `Move`."""
    nodes: list[str]
    """The nodes that have changed or been reopened."""

    @classmethod
    def of(cls, step: Step) -> "UndoResult":
        return cls(label=step.label, nodes=[*(node.id for _, node in step.changes), *(node.id for node in step.opened)])


class ViewportMessage(TabMessage):
    """The part of a project's canvas that is in view. New nodes are put there."""

    type: Literal["look"]
    project: str = Field(max_length=200)
    x: Coordinate
    y: Coordinate
    width: Length
    height: Length


def _rights_to_arrange(request: ArrangeRequest) -> Iterator[tuple[Right, str]]:
    """An agent may move what it can read, but resize or rename only what it has opened."""
    for patch in request.nodes:
        yield Right.READ if patch.given().keys() <= {"x", "y"} else Right.CLOSE, patch.id


@module.hello("nodes", changed=NodeMessage, removed=NodeRemovedMessage)
def all_nodes(nodes: NodeStore) -> list[Node]:
    return list(nodes)


@module.socket_message(for_agents=False, machine=machine_of("project"))
def set_viewport(viewports: Viewports, tab: Tab, message: ViewportMessage) -> None:
    viewports.set(tab, message.project, Box(message.x, message.y, message.width, message.height))


@module.operation("canvas.list", route="GET /api/canvas/nodes", for_agents=False, machine=LastKnown(all_nodes))
async def list_nodes(nodes: NodeStore) -> Nodes:
    """List the nodes of every project."""
    return Nodes(nodes=list(nodes))


@module.operation(
    "canvas.add",
    route="POST /api/canvas/nodes",
    for_agents=Right.READ.on("around"),
    machine=machine_of("project", "around"),
    status=201,
)
async def add_node(
    product: Product, nodes: NodeStore, editor: CanvasEditor, caller: Caller, request: AddNodeRequest
) -> Node:
    """Add a note in Markdown, or a group."""
    kinds = {name: kind for name, kind in product.node_kinds.items() if kind.can_be_added}
    if not (kind := kinds.get(request.kind)):
        raise Invalid(f"`kind` must be one of {', '.join(kinds)}.")
    if members := [nodes.get(id) for id in request.around or ()]:
        if request.kind != GROUP or len({node.project for node in members}) > 1:
            raise Invalid("Only a group can be drawn around items, and they must be in one project.")
        node = nodes.draft(kind, members[0].project).at(frame_around(members))
        if request.given().keys() <= {"title"}:
            return await editor.group(caller, node.replace(**request.given(), text=request.text), request.around or ())
    else:
        project = request.project or (nodes.get(caller.session).project if caller.session else HOME)
        node = nodes.draft(kind, project).replace(**request.given())
        node = node.at(nodes.find_space(node.project, node.box, beside=caller.session))
    return await editor.add(caller, node.replace(**request.given(), text=request.text))


@module.operation("canvas.read", route="GET /api/canvas/nodes/{id}", for_agents=Right.READ.on("id"), machine=BY_ID)
async def read_node(nodes: NodeStore, request: IdRequest) -> Node:
    """Read a node, such as a note with its text."""
    return nodes.get(request.id)


@module.operation("canvas.change", route="PATCH /api/canvas/nodes/{id}", for_agents=False, machine=BY_ID)
async def change_node(nodes: NodeStore, editor: CanvasEditor, caller: Caller, request: NodePatch) -> Node:
    """Move, resize or rename a node. A group's members move with it."""
    await editor.arrange(caller, {request.id: request.given()})
    return nodes.get(request.id)


@module.operation(
    "canvas.arrange", route="PATCH /api/canvas/nodes", for_agents=_rights_to_arrange, machine=machine_of("nodes")
)
async def arrange_nodes(editor: CanvasEditor, caller: Caller, request: ArrangeRequest) -> Nodes:
    """Move, resize or rename several nodes in one step. A group's members move with it."""
    return Nodes(nodes=await editor.arrange(caller, {patch.id: patch.given() for patch in request.nodes}))


@module.operation(
    "canvas.write", route="PUT /api/canvas/nodes/{id}/text", for_agents=Right.WRITE.on("id"), machine=BY_ID
)
async def write_note(editor: CanvasEditor, caller: Caller, request: WriteNoteRequest) -> Node:
    """Set a note's Markdown."""
    return await editor.write(caller, request.id, request.text, request.base)


@module.operation("canvas.tidy", route="POST /api/canvas/tidy", for_agents=False, machine=machine_of("project", "ids"))
async def tidy_nodes(projects: Projects, editor: CanvasEditor, caller: Caller, request: TidyRequest) -> Nodes:
    """Arrange a project's nodes, or some of them, in a grid."""
    return Nodes(nodes=await editor.tidy(caller, projects.get(request.project).id, request.ids))


@module.operation(
    "canvas.transfer", route="POST /api/canvas/transfer", for_agents=False, machine=machine_of("project", "ids")
)
async def transfer_nodes(projects: Projects, editor: CanvasEditor, caller: Caller, request: TransferRequest) -> Nodes:
    """Move nodes to another project. Their programs keep running in the same folders."""
    return Nodes(nodes=await editor.transfer(caller, request.ids, projects.get(request.project).id))


@module.operation(
    "canvas.close", route="POST /api/canvas/close", for_agents=Right.CLOSE.on("ids"), machine=machine_of("ids")
)
async def close_nodes(editor: CanvasEditor, caller: Caller, request: NodesRequest) -> None:
    """Close nodes of any kind, as one step that can be undone. A session's processes end."""
    await editor.close(caller, request.ids)


@module.operation("canvas.undo", route="POST /api/canvas/undo", for_agents=False, machine=NAMED_MACHINE)
async def undo(editor: CanvasEditor, caller: Caller) -> UndoResult:
    """Undo the caller's last step. Nodes that someone has changed since then stay as they are."""
    return UndoResult.of(await editor.undo(caller))


@module.operation("canvas.redo", route="POST /api/canvas/redo", for_agents=False, machine=NAMED_MACHINE)
async def redo(editor: CanvasEditor, caller: Caller) -> UndoResult:
    """Redo the step that the caller undid last. This never closes a session."""
    return UndoResult.of(await editor.redo(caller))


@module.operation(
    "canvas.closed",
    route="GET /api/canvas/closed",
    for_agents=False,
    machine=AllMachines(sort_key=lambda node: -node.closed_at.timestamp(), lists_ids=True),
)
async def list_closed(trash: Trash) -> ClosedNodes:
    """List the closed nodes that can be reopened, newest first."""
    return ClosedNodes(closed=trash.newest_first)


@module.operation("canvas.reopen", route="POST /api/canvas/closed/{id}/reopen", for_agents=False, machine=BY_ID)
async def reopen_node(editor: CanvasEditor, caller: Caller, request: IdRequest) -> Node:
    """Reopen a closed node. An agent resumes its conversation, or its session says why it could not."""
    return await editor.reopen(caller, request.id)


@module.operation("canvas.forget", route="DELETE /api/canvas/closed/{id}", for_agents=False, machine=BY_ID)
async def forget_node(trash: Trash, request: IdRequest) -> None:
    """Delete a closed node permanently, with the files that were uploaded to it."""
    trash.forget(request.id)


@module.operation("project.remove", route="DELETE /api/projects/{id}", for_agents=False, machine=BY_ID)
async def remove_project(projects: Projects, editor: CanvasEditor, caller: Caller, request: IdRequest) -> None:
    """Remove a project. Its nodes move to `home`, and no file is touched."""
    if projects.get(request.id).id == HOME:
        raise Conflict("The home project can't be removed, because it is the default for new sessions and notes.")
    await editor.remove_project(caller, request.id)
