"""The API models of a diff, its files and its comments."""

from typing import Literal

from termyard.core.module import NodeKind
from termyard.model.base import Output

DIFF = NodeKind("diff", 900, 640, can_be_added=False)
MAX_FILES = 3000
MAX_LINE_LENGTH = 2000

Against = Literal["head", "base"]
Side = Literal["old", "new"]
FileStatus = Literal["added", "untracked", "modified", "renamed", "deleted", "conflicted"]
FileKind = Literal["text", "binary", "huge", "symlink", "submodule"]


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
