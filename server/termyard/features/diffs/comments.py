"""Line comments. They belong to a checkout, so they outlast the node in which they were written."""

import asyncio
import secrets
from collections.abc import Iterable

from termyard.core.container import Service
from termyard.core.tabs import Broadcast
from termyard.features.diffs.anchors import Anchor
from termyard.features.diffs.listing import Change, digest, shown
from termyard.features.diffs.model import MAX_FILE_BYTES, LineComment, ReviewMessage, Side
from termyard.features.diffs.snapshots import Snapshot
from termyard.features.diffs.text import readable, split_lines
from termyard.features.diffs.worktree import read_file
from termyard.git.command import Git
from termyard.git.status import SUBMODULE
from termyard.model.errors import Conflict, Invalid, NotFound
from termyard.store.database import Database, Row

MAX_COMMENTS = 200
MAX_COMMENTED_LINES = 200


class StoredComment(Row):
    id: str
    folder: str
    path: str
    side: Side
    anchor: Anchor
    text: str


class Comments(Service):
    def __init__(self, database: Database, git: Git, broadcast: Broadcast) -> None:
        self._table = database.table(StoredComment)
        self._database = database
        self._git = git
        self._broadcast = broadcast
        self._stored: dict[str, StoredComment] = {}
        self._turn = asyncio.Lock()

    async def start(self) -> None:
        self._stored = await self._table.load()

    def of(self, folder: str) -> list[StoredComment]:
        return [comment for comment in self._stored.values() if comment.folder == folder]

    def version(self, folder: str) -> str:
        return digest([(comment.id, comment.text) for comment in self.of(folder)])

    async def add(
        self, snapshot: Snapshot, path: str, side: Side, start: int, end: int, lines: list[str] | None, text: str
    ) -> StoredComment:
        """With `lines`, it is kept even if they or their file have left the diff meanwhile."""
        folder = str(snapshot.root)
        change = snapshot.changes.get(path) if lines else snapshot.change(path)
        file = await self._read(snapshot, change, side) if change else []
        if not lines and end > len(file):
            raise Invalid(f"The {side} side of that file has {len(file)} lines.")
        anchor = await asyncio.to_thread(Anchor.at, file, start, lines or file[start - 1 : end])
        comment = StoredComment(id=secrets.token_hex(6), folder=folder, path=path, side=side, anchor=anchor, text=text)
        async with self._turn:
            if len(self.of(folder)) >= MAX_COMMENTS:
                raise Conflict(f"There are {MAX_COMMENTS} comments, which is the limit. Send them first.")
            return await self._save(comment)

    async def edit(self, folder: str, id: str, text: str) -> StoredComment:
        async with self._turn:
            return await self._save(self.get(folder, id).model_copy(update={"text": text}))

    async def remove(self, comments: Iterable[StoredComment]) -> None:
        """One that has been edited since stays."""
        async with self._turn:
            removed = [comment for comment in comments if self._stored.get(comment.id) == comment]
            await self._database.commit(*(self._table.deleting(comment.id) for comment in removed))
            for comment in removed:
                del self._stored[comment.id]
        for folder in {comment.folder for comment in removed}:
            self._broadcast.send(ReviewMessage(folder=folder))

    def get(self, folder: str, id: str) -> StoredComment:
        if (comment := self._stored.get(id)) and comment.folder == folder:
            return comment
        raise NotFound("There is no such comment. It may have been sent or removed in another tab.")

    async def place(self, snapshot: Snapshot, comments: list[StoredComment]) -> list[LineComment]:
        """Where their lines are now, in the order of the diff."""
        renamed = {shown(change.old_path): change for change in snapshot.changes.values() if change.old_path}
        by_file: dict[tuple[str, Side], list[StoredComment]] = {}
        for comment in comments:
            by_file.setdefault((comment.path, comment.side), []).append(comment)
        placed = []
        for (path, side), group in by_file.items():
            change = snapshot.changes.get(path) or renamed.get(path)
            # A commit takes a file out of the diff, and leaves its lines. An anchor has lines around it only if the
            # diff listed its file, so no other path is read.
            if change is None and side == "new" and any(comment.anchor.around for comment in group):
                change = Change(path, "modified")
            file = await self._read(snapshot, change, side) if change else []
            placed += await asyncio.to_thread(_place_in, file, shown(change.path) if change else path, group)
        return sorted(placed, key=lambda comment: (comment.path.rpartition("/")[::2], comment.start))

    async def _save(self, comment: StoredComment) -> StoredComment:
        await self._table.save(comment.id, comment)
        self._stored[comment.id] = comment
        self._broadcast.send(ReviewMessage(folder=comment.folder))
        return comment

    async def _read(self, snapshot: Snapshot, change: Change, side: Side) -> list[str]:
        content = None
        if side == "new":
            content = await asyncio.to_thread(read_file, snapshot.root, change.path)
        elif change.old_blob and change.old_mode != SUBMODULE:
            command = ("cat-file", "blob", change.old_blob)
            content = (await self._git.run(snapshot.root, *command, max_bytes=MAX_FILE_BYTES, accept=None)).stdout
        return await asyncio.to_thread(lambda: [readable(line) for line in split_lines(content or b"")])


def _place_in(file: list[str], path: str, comments: list[StoredComment]) -> list[LineComment]:
    placed = []
    for comment in comments:
        start, lines = comment.anchor.start, comment.anchor.lines
        if found := comment.anchor.find(file):
            start, lines = found, file[found - 1 : found - 1 + len(lines)]
        fields = comment.model_dump(include={"id", "side", "text"})
        placed.append(LineComment(**fields, path=path, start=start, lines=lines, outdated=not found))
    return placed
