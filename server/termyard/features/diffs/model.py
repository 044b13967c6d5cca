"""The API models of a diff, its files and its comments."""

from typing import Literal, Self

from termyard.core.module import NodeKind
from termyard.features.git.snapshots import Against
from termyard.git.changes import Change, FileKind, FileStatus, digest, display_path
from termyard.model.base import Input, Output
from termyard.model.choices import Argument

DIFF = NodeKind("diff", 900, 640, can_be_added=False)
MAX_LINE_LENGTH = 2000

Side = Literal["old", "new"]

# This takes the place of a node's id, for a diff that is not on the canvas.
CHECKOUT = "checkout"


class DiffRequest(Input):
    id: str
    """The id of the diff's node, or `checkout` for the diff of `folder`."""
    folder: Argument | None = None
    """With `checkout`: any path inside the checkout."""
    against: Against | None = None
    """With `checkout`: as for `diff.open`."""


class ChangedFile(Output):
    path: str
    old_path: str | None
    status: FileStatus
    kind: FileKind
    old_mode: str | None
    """The file mode as git writes it, such as `100755`."""
    new_mode: str | None
    added: int | None
    """The number of added lines, if they were counted."""
    removed: int | None
    version: str
    """Changes whenever the file's patch may have changed."""

    @classmethod
    def of(cls, change: Change) -> Self:
        added, removed = change.counts or (None, None)
        return cls(
            path=display_path(change.path),
            old_path=change.old_path and display_path(change.old_path),
            status=change.status,
            kind=change.kind,
            old_mode=change.old_mode,
            new_mode=change.new_mode,
            added=added,
            removed=removed,
            version=digest(change),
        )


class Hunk(Output):
    old_start: int
    new_start: int
    lines: list[str]
    """Each begins with `+`, `-` or a space."""


class FilePatch(Output):
    hunks: list[Hunk] = []
    """A file of usual size is one hunk with all of its lines."""
    notes: list[str] = []
    """What the lines don't show, or why there are none."""


class LineComment(Output):
    id: str
    path: str
    side: Side
    start: int
    lines: list[str]
    """The lines that it is about, from line `start` on."""
    text: str
    outdated: bool = False
    """Its lines have been removed, and `start` is where they used to be."""


class Diff(Output):
    version: str
    folder: str
    against: Against
    base: str | None
    """The base branch, if the repository has one."""
    files: list[ChangedFile]
    omitted: int
    """A lower bound on how many more files have changed."""
    problem: str | None
    """Why there is nothing to show."""
    comments: list[LineComment]


class ReviewMessage(Output):
    """The comments on a checkout have changed."""

    type: Literal["review"] = "review"
    folder: str
