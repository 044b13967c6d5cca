"""The kinds of file change that an agent can ask to make."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Replacement:
    old: str
    new: str
    is_everywhere: bool = False


@dataclass(frozen=True)
class Write:
    path: str
    content: str
    is_edit: bool = False  # The agent asked to edit the file, and its CLI gives the result.


@dataclass(frozen=True)
class Replace:
    path: str
    replacements: tuple[Replacement, ...]


@dataclass(frozen=True)
class EditCell:
    """A change to a Jupyter notebook. `mode` is `replace`, `insert` or `delete`."""

    path: str
    cell: str
    mode: str
    source: str


@dataclass(frozen=True)
class Delete:
    path: str


@dataclass(frozen=True)
class Patch:
    """A change given as diff hunks."""

    path: str
    hunks: str
    moves_to: str | None = None


Edit = Write | Replace | EditCell | Delete | Patch
