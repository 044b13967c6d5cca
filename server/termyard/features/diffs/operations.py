"""Operations on diff nodes and their line comments."""

import asyncio
from typing import Annotated, Self

from pydantic import Field, StringConstraints, model_validator

from termyard.core.module import Module
from termyard.core.permissions import Caller, Right
from termyard.core.routing import BY_ID, machine_of
from termyard.features.canvas.nodes import Node
from termyard.features.diffs.comments import MAX_COMMENTED_LINES, CommentStore, ReviewSender, StoredComment
from termyard.features.diffs.model import (
    DIFF,
    MAX_LINE_LENGTH,
    ChangedFile,
    Diff,
    DiffRequest,
    FilePatch,
    LineComment,
    ReviewMessage,
    Side,
)
from termyard.features.diffs.nodes import DiffNodes
from termyard.features.diffs.patches import build_patch
from termyard.features.git.snapshots import Against, SnapshotCache
from termyard.features.input.outcomes import Sent
from termyard.git.changes import digest
from termyard.model.base import IdRequest, Input, Output
from termyard.model.errors import Invalid

MAX_COMMENT_LENGTH = 10_000

CommentText = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_COMMENT_LENGTH)]
QuotedLine = Annotated[str, Field(max_length=MAX_LINE_LENGTH + 1)]

module = Module(tables={"review_comments": StoredComment}, node_kinds=[DIFF], messages=[ReviewMessage])


class OpenDiffRequest(Input):
    session: str
    against: Against | None = None
    """`head`, or `base` to include the branch's commits. `base` is the default in a worktree that Termyard made."""


class CompareRequest(IdRequest):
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
    settings = await nodes.resolve(request)
    root, against = settings.folder, settings.against
    snapshot, stored = await snapshots.of(root).fresh(against), await comments.of(root)
    if (version := digest(root, snapshot.version, [(each.id, each.text) for each in stored])) == request.since:
        return DiffUpdate(diff=None)
    diff = Diff(
        version=version,
        folder=str(root),
        against=against,
        base=snapshot.base,
        files=await asyncio.to_thread(lambda: [ChangedFile.of(each) for each in snapshot.changes.values()]),
        omitted=snapshot.omitted,
        problem=snapshot.problem,
        comments=await comments.place(snapshot, stored),
    )
    return DiffUpdate(diff=diff)


@module.operation("diff.file", route="GET /api/diffs/{id}/file", for_agents=False, machine=BY_ID)
async def read_patch(nodes: DiffNodes, snapshots: SnapshotCache, request: DiffFileRequest) -> FilePatch:
    """Read the lines of one file that the diff lists."""
    settings = await nodes.resolve(request)
    snapshot = await snapshots.of(settings.folder).containing(settings.against, request.path)
    return await build_patch(snapshot, snapshot.change(request.path))


@module.operation("diff.comment", route="POST /api/diffs/{id}/comments", for_agents=False, machine=BY_ID, status=201)
async def add_comment(
    nodes: DiffNodes, snapshots: SnapshotCache, comments: CommentStore, request: AddCommentRequest
) -> LineComment:
    """Comment on a line or a range. It waits on the server until it is sent."""
    settings = await nodes.resolve(request)
    snapshot = await snapshots.of(settings.folder).fresh(settings.against)
    start, end = request.start, request.end or request.start
    comment = await comments.add(snapshot, request.path, request.side, start, end, request.lines, request.text)
    return (await comments.place(snapshot, [comment]))[0]


@module.operation(
    "diff.edit_comment", route="PATCH /api/diffs/{id}/comments/{comment}", for_agents=False, machine=BY_ID
)
async def edit_comment(nodes: DiffNodes, comments: CommentStore, request: EditCommentRequest) -> None:
    """Change a comment's text."""
    await comments.edit(str((await nodes.resolve(request)).folder), request.comment, request.text)


@module.operation(
    "diff.remove_comment", route="DELETE /api/diffs/{id}/comments/{comment}", for_agents=False, machine=BY_ID
)
async def remove_comment(nodes: DiffNodes, comments: CommentStore, request: CommentRequest) -> None:
    """Remove a comment without sending it."""
    await comments.remove([comments.get(str((await nodes.resolve(request)).folder), request.comment)])


@module.operation("diff.agents", route="GET /api/diffs/{id}/agents", for_agents=False, machine=BY_ID)
async def list_recipients(nodes: DiffNodes, reviews: ReviewSender, request: DiffRequest) -> ReviewRecipients:
    """List the agents in a diff's checkout, to which its comments can go."""
    agents = await reviews.agents_in((await nodes.resolve(request)).folder)
    return ReviewRecipients(sessions=[record.id for record in agents])


@module.operation("diff.send", route="POST /api/diffs/{id}/send", for_agents=False, machine=machine_of("id", "session"))
async def send_review(nodes: DiffNodes, reviews: ReviewSender, request: SendReviewRequest) -> SentReview:
    """Send all comments to an agent as one prompt, and then clear them."""
    settings = await nodes.resolve(request)
    if not (session := request.session or settings.session):
        raise Invalid("Name the `session` that is to get the comments.")
    count, sent = await reviews.send(settings.folder, settings.against, session, request.remark, clear=request.clear)
    return SentReview(session=session, comments=count, **dict(sent))
