"""Operations on diff nodes and their line comments."""

import asyncio
from pathlib import Path
from typing import Annotated, Self

from pydantic import BaseModel, Field, StringConstraints, model_validator

from termyard.core.module import Module
from termyard.core.permissions import Caller, Right
from termyard.core.routing import BY_ID, machine_of
from termyard.features.canvas.editor import CanvasEditor
from termyard.features.canvas.nodes import Node, NodeStore
from termyard.features.diffs.changes import SnapshotCache, display_path
from termyard.features.diffs.comments import MAX_COMMENTED_LINES, CommentStore, ReviewSender, StoredComment
from termyard.features.diffs.model import (
    DIFF,
    MAX_LINE_LENGTH,
    Against,
    Diff,
    FilePatch,
    LineComment,
    ReviewMessage,
    Side,
)
from termyard.features.diffs.patches import build_patch
from termyard.features.git.session_checkout import folder_of
from termyard.features.input.outcomes import Sent
from termyard.git.command import Git
from termyard.git.repository import Checkouts
from termyard.model.base import Input, Output
from termyard.model.errors import Invalid
from termyard.sessions.store import SessionStore

MAX_COMMENT_LENGTH = 10_000

CommentText = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_COMMENT_LENGTH)]
QuotedLine = Annotated[str, Field(max_length=MAX_LINE_LENGTH + 1)]

module = Module(tables={"review_comments": StoredComment}, node_kinds=[DIFF], messages=[ReviewMessage])


class DiffSettings(BaseModel):
    """The `settings` of a diff's node."""

    folder: Path
    against: Against
    session: str


class DiffNodes:
    """Opens diff nodes on the canvas, and reads the settings that say what each one compares."""

    def __init__(self, nodes: NodeStore, editor: CanvasEditor, sessions: SessionStore, checkouts: Checkouts) -> None:
        self._nodes = nodes
        self._editor = editor
        self._sessions = sessions
        self._checkouts = checkouts
        self._lock = asyncio.Lock()

    def settings_of(self, id: str) -> DiffSettings:
        node = self._nodes.get(id)
        if node.kind != DIFF.name:
            raise Invalid(f"That node is a {node.kind}, not a diff.")
        return DiffSettings.model_validate(node.settings)

    async def open(self, caller: Caller, session: str, against: Against | None) -> Node:
        """Open or find a session's diff node. It has one for each checkout, and only a shell can change checkouts."""
        async with self._lock:
            record = self._sessions.get(session)
            place = await asyncio.to_thread(folder_of, record)
            if not (root := await self._checkouts.root_of(Path(place))):
                raise Invalid(
                    f"{display_path(place)} is in no git repository, so it has no changes.", code="not_a_repository"
                )
            if (folder := display_path(str(root))) != str(root):
                raise Invalid(f"The name of {folder} is not UTF-8, so its changes can't be shown.")
            for node in self._nodes:
                existing = node.kind == DIFF.name and self.settings_of(node.id)
                if existing and (existing.session, existing.folder) == (session, root):
                    return await self.compare_with(node.id, against) if against else node
            # A branch that Termyard made is one piece of work, so show its commits too.
            against = against or ("base" if await self._checkouts.stored_base(root) else "head")
            settings = DiffSettings(folder=root, session=session, against=against)
            node = self._nodes.draft(DIFF, record.project)
            node = node.at(self._nodes.find_space(record.project, node.box, beside=session))
            node = node.replace(title=f"Changes: {record.title}", settings=settings.model_dump(mode="json"))
            return await self._editor.add(caller, node)

    async def compare_with(self, id: str, against: Against) -> Node:
        self.settings_of(id)
        return await self._editor.configure(id, {"against": against})


class OpenDiffRequest(Input):
    session: str
    against: Against | None = None
    """`head`, or `base` to include the branch's commits. `base` is the default in a worktree that Termyard made."""


class DiffRequest(Input):
    id: str
    """The id of the diff's node."""


class CompareRequest(DiffRequest):
    against: Against


class ReadDiffRequest(DiffRequest):
    since: str | None = None
    """The `version` that the caller has."""


class DiffFileRequest(DiffRequest):
    path: str = Field(min_length=1, max_length=4096)
    """The path as the diff lists it."""


class AddCommentRequest(DiffFileRequest):
    side: Side = "new"
    start: int = Field(ge=1, le=2**31)
    end: int | None = None
    lines: list[QuotedLine] | None = Field(None, min_length=1, max_length=MAX_COMMENTED_LINES)
    """Replaces `end`: the lines as the caller saw them. They are found even if they have moved since."""
    text: CommentText

    @model_validator(mode="after")
    def check_range(self) -> Self:
        if self.end is not None and not 0 <= self.end - self.start < MAX_COMMENTED_LINES:
            raise ValueError(f"a comment is on 1 to {MAX_COMMENTED_LINES} lines, from `start` to `end`")
        return self


class CommentRequest(DiffRequest):
    comment: str


class EditCommentRequest(CommentRequest):
    text: CommentText


class SendReviewRequest(DiffRequest):
    session: str | None = None
    """An agent in the same checkout. Defaults to the diff's own session."""
    remark: Annotated[str, StringConstraints(strip_whitespace=True, max_length=MAX_COMMENT_LENGTH)] = ""
    clear: bool = False
    """As for `session.prompt`."""


class DiffUpdate(Output):
    diff: Diff | None
    """Null if it is still at the version `since`."""


class ReviewRecipients(Output):
    sessions: list[str]


class SentReview(Sent):
    session: str
    comments: int


@module.operation(
    "diff.open", route="POST /api/diffs", for_agents=Right.READ.on("session"), machine=machine_of("session")
)
async def open_diff(nodes: DiffNodes, caller: Caller, request: OpenDiffRequest) -> Node:
    """Open a diff node beside a session, or return its existing one."""
    return await nodes.open(caller, request.session, request.against)


@module.operation("diff.compare", route="PATCH /api/diffs/{id}", for_agents=False, machine=BY_ID)
async def compare_diff(nodes: DiffNodes, request: CompareRequest) -> Node:
    """Set whether a diff is against HEAD or the base branch."""
    return await nodes.compare_with(request.id, request.against)


@module.operation("diff.read", route="GET /api/diffs/{id}", for_agents=False, machine=BY_ID, compressed=True)
async def read_diff(
    nodes: DiffNodes, snapshots: SnapshotCache, comments: CommentStore, request: ReadDiffRequest
) -> DiffUpdate:
    """List the changed files, and the comments at their current lines."""
    settings = nodes.settings_of(request.id)
    root, against = settings.folder, settings.against
    snapshot = await snapshots.fresh(root, against)
    if (version := snapshot.version + comments.version(str(root))) == request.since:
        return DiffUpdate(diff=None)
    diff = Diff(
        version=version,
        folder=str(root),
        against=against,
        base=snapshot.base and display_path(snapshot.base),
        files=snapshot.files,
        omitted=snapshot.omitted,
        problem=snapshot.problem,
        comments=await comments.place(snapshot, comments.of(str(root))),
    )
    return DiffUpdate(diff=diff)


@module.operation("diff.file", route="GET /api/diffs/{id}/file", for_agents=False, machine=BY_ID)
async def read_patch(nodes: DiffNodes, snapshots: SnapshotCache, git: Git, request: DiffFileRequest) -> FilePatch:
    """Read the lines of one file that the diff lists."""
    settings = nodes.settings_of(request.id)
    snapshot = await snapshots.containing(settings.folder, settings.against, request.path)
    return await build_patch(git, snapshot, snapshot.change(request.path))


@module.operation("diff.comment", route="POST /api/diffs/{id}/comments", for_agents=False, machine=BY_ID, status=201)
async def add_comment(
    nodes: DiffNodes, snapshots: SnapshotCache, comments: CommentStore, request: AddCommentRequest
) -> LineComment:
    """Comment on a line or a range. It waits on the server until it is sent."""
    settings = nodes.settings_of(request.id)
    snapshot = await snapshots.fresh(settings.folder, settings.against)
    start, end = request.start, request.end or request.start
    comment = await comments.add(snapshot, request.path, request.side, start, end, request.lines, request.text)
    return (await comments.place(snapshot, [comment]))[0]


@module.operation(
    "diff.edit_comment", route="PATCH /api/diffs/{id}/comments/{comment}", for_agents=False, machine=BY_ID
)
async def edit_comment(nodes: DiffNodes, comments: CommentStore, request: EditCommentRequest) -> None:
    """Change a comment's text."""
    await comments.edit(str(nodes.settings_of(request.id).folder), request.comment, request.text)


@module.operation(
    "diff.remove_comment", route="DELETE /api/diffs/{id}/comments/{comment}", for_agents=False, machine=BY_ID
)
async def remove_comment(nodes: DiffNodes, comments: CommentStore, request: CommentRequest) -> None:
    """Remove a comment without sending it."""
    await comments.remove([comments.get(str(nodes.settings_of(request.id).folder), request.comment)])


@module.operation("diff.agents", route="GET /api/diffs/{id}/agents", for_agents=False, machine=BY_ID)
async def list_recipients(nodes: DiffNodes, reviews: ReviewSender, request: DiffRequest) -> ReviewRecipients:
    """List the agents in a diff's checkout, to which its comments can go."""
    agents = await reviews.agents_in(nodes.settings_of(request.id).folder)
    return ReviewRecipients(sessions=[record.id for record in agents])


@module.operation("diff.send", route="POST /api/diffs/{id}/send", for_agents=False, machine=machine_of("id", "session"))
async def send_review(nodes: DiffNodes, reviews: ReviewSender, request: SendReviewRequest) -> SentReview:
    """Send all comments to an agent as one prompt, and then clear them."""
    settings = nodes.settings_of(request.id)
    session = request.session or settings.session
    count, sent = await reviews.send(settings.folder, settings.against, session, request.remark, clear=request.clear)
    return SentReview(session=session, comments=count, **dict(sent))
