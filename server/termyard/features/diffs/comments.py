"""Stores line comments, keeps them on their lines, and sends them to an agent as one prompt.

They belong to a checkout, so they outlast a diff's node, and end with their worktree.
"""

import asyncio
import heapq
import re
import secrets
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from termyard.core.container import Service
from termyard.core.events import on
from termyard.core.tabs import Broadcast
from termyard.core.tasks import KeyedLocks
from termyard.features.diffs.model import LineComment, ReviewMessage, Side
from termyard.features.diffs.patches import decode_line, split_lines
from termyard.features.git.session_checkout import locate
from termyard.features.git.snapshots import Against, Snapshot, SnapshotCache
from termyard.features.git.worktrees import LossesWanted, WorktreeRemoved
from termyard.features.input.outcomes import Sent
from termyard.features.input.sender import Options, PromptSender
from termyard.git.changes import Change, display_path
from termyard.git.files import MAX_FILE_BYTES, SUBMODULE, read_file
from termyard.git.status import worktree_identity
from termyard.model.errors import Conflict, Invalid, NotFound, TooLarge
from termyard.sessions.record import SessionRecord
from termyard.sessions.store import SessionStore
from termyard.store.database import Database, Row

CONTEXT = 3
MAX_SCORE = 2 * CONTEXT
# Only this many of the nearest places with the same lines are compared.
MAX_PLACES = 500

MAX_COMMENTS = 200
MAX_COMMENTED_LINES = 200

MAX_PROMPT_LENGTH = 500_000


class Anchor(Row):
    """Finds a comment's lines again after the file has changed.

    Lines count from 1. They are compared without surrounding whitespace, so that indenting them loses no comment.
    """

    start: int
    lines: list[str]
    # The lines before and after. None stands for a line beyond the file's ends.
    around: list[str | None] = []
    # How many of the surrounding lines must match. If the file had the same lines twice, it is more than matched at the
    # other place. Otherwise a comment on a deleted `return` would move to the next one.
    needed: int = 0

    @classmethod
    def at(cls, file: Sequence[str], start: int, lines: list[str]) -> "Anchor":
        """Anchor to the nearest place that has `lines`, because the file may have changed while the user wrote."""
        anchor = cls(start=start, lines=lines)
        if (found := anchor.find(file)) is None:
            return anchor
        anchor.start, anchor.around = found, anchor._around(file, found)
        other_scores = (anchor._score(file, place) for place in anchor._places(file) if place != found)
        anchor.needed = min(max(other_scores, default=-1) + 1, MAX_SCORE)
        return anchor

    def find(self, file: Sequence[str]) -> int | None:
        scored = ((self._score(file, place), -abs(place - self.start), place) for place in self._places(file))
        score, _, place = max(scored, default=(-1, 0, 0))
        return place if score >= self.needed else None

    def _places(self, file: Sequence[str]) -> list[int]:
        wanted, bare = [line.strip() for line in self.lines], [line.strip() for line in file]
        starts = (index for index, line in enumerate(bare) if line == wanted[0])
        places = (index + 1 for index in starts if bare[index : index + len(wanted)] == wanted)
        return heapq.nsmallest(MAX_PLACES, places, key=lambda place: abs(place - self.start))

    def _around(self, file: Sequence[str], place: int) -> list[str | None]:
        first, end = place - 1, place - 1 + len(self.lines)
        indexes = (*range(first - CONTEXT, first), *range(end, end + CONTEXT))
        return [file[index].strip() if 0 <= index < len(file) else None for index in indexes]

    def _score(self, file: Sequence[str], place: int) -> int:
        """Count the surrounding lines that still match, in any order, so that one new line costs only one match."""
        now = self._around(file, place)
        sides = (slice(CONTEXT), slice(CONTEXT, None))
        return sum((Counter(self.around[side]) & Counter(now[side])).total() for side in sides)


class StoredComment(Row):
    id: str
    folder: str
    path: str
    side: Side
    anchor: Anchor
    text: str
    # It tells the worktree from a later one in the same folder. Version 0.1.0 didn't store it.
    worktree: str | None = None


class CommentStore(Service):
    def __init__(self, database: Database, broadcast: Broadcast) -> None:
        self._table = database.table(StoredComment)
        self._database = database
        self._broadcast = broadcast
        self._stored: dict[str, StoredComment] = {}
        self._lock = asyncio.Lock()

    async def start(self) -> None:
        self._stored = await self._table.load()
        for comment in self._stored.values():
            if comment.worktree is None:
                comment.worktree = await asyncio.to_thread(worktree_identity, Path(comment.folder))
                self._table.save_soon(comment.id, comment)

    def has_any(self, folder: str) -> bool:
        return bool(self._in(folder))

    async def of(self, root: Path) -> list[StoredComment]:
        """Return a checkout's comments. Delete those of an earlier worktree, which was removed outside Termyard."""
        comments = self._in(str(root))
        # A folder without an identity may only be unmounted, or moved away for a while.
        worktree = await asyncio.to_thread(worktree_identity, root) if comments else ""
        if earlier := [comment for comment in comments if worktree and comment.worktree != worktree]:
            await self.remove(earlier)
        return self._in(str(root))

    @on(LossesWanted)
    async def name_losses(self, event: LossesWanted) -> None:
        await self.of(event.path)
        event.comments.extend(f"{each.path}:{each.anchor.start} {each.text}" for each in self._below(event.path))

    @on(WorktreeRemoved)
    async def forget_worktree(self, event: WorktreeRemoved) -> None:
        await self.remove(self._below(event.path))

    async def add(
        self, snapshot: Snapshot, path: str, side: Side, start: int, end: int, lines: list[str] | None, text: str
    ) -> StoredComment:
        """Add a comment. With `lines`, it is kept even if those lines or their file have left the diff."""
        folder = str(snapshot.root)
        change = snapshot.changes.get(path) if lines else snapshot.change(path)
        file = await self._read(snapshot, change, side) if change else []
        if not lines and end > len(file):
            raise Invalid(f"The {side} side of that file has {len(file)} lines.")
        anchor = await asyncio.to_thread(Anchor.at, file, start, lines or file[start - 1 : end])
        id, worktree = secrets.token_hex(6), await asyncio.to_thread(worktree_identity, snapshot.root)
        comment = StoredComment(id=id, folder=folder, path=path, side=side, anchor=anchor, text=text, worktree=worktree)
        async with self._lock:
            if len(self._in(folder)) >= MAX_COMMENTS:
                raise Conflict(f"There are {MAX_COMMENTS} comments, which is the limit. Send them first.")
            return await self._save(comment)

    async def edit(self, folder: str, id: str, text: str) -> StoredComment:
        async with self._lock:
            return await self._save(self.get(folder, id).model_copy(update={"text": text}))

    async def remove(self, comments: Iterable[StoredComment]) -> None:
        """Remove comments, except any that has been edited since it was read."""
        async with self._lock:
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
        """Return the comments at their lines' current positions, in the order of the diff."""
        renamed = {display_path(change.old_path): change for change in snapshot.changes.values() if change.old_path}
        by_file: dict[tuple[str, Side], list[StoredComment]] = {}
        for comment in comments:
            by_file.setdefault((comment.path, comment.side), []).append(comment)
        placed = []
        for (path, side), group in by_file.items():
            change = snapshot.changes.get(path) or renamed.get(path)
            # A commit takes a file out of the diff, but its lines remain. An anchor has surrounding lines only if the
            # diff once listed its file, so no other path can be read this way.
            if change is None and side == "new" and any(comment.anchor.around for comment in group):
                change = Change(path, "modified")
            file = await self._read(snapshot, change, side) if change else []
            placed += await asyncio.to_thread(_place_in, file, display_path(change.path) if change else path, group)
        return sorted(placed, key=lambda comment: (comment.path.rpartition("/")[::2], comment.start))

    def _in(self, folder: str) -> list[StoredComment]:
        return [comment for comment in self._stored.values() if comment.folder == folder]

    def _below(self, root: Path) -> list[StoredComment]:
        return [comment for comment in self._stored.values() if Path(comment.folder).is_relative_to(root)]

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
            content = (await snapshot.git.run(snapshot.root, *command, max_bytes=MAX_FILE_BYTES, accept=None)).stdout
        return await asyncio.to_thread(lambda: [decode_line(line) for line in split_lines(content or b"")])


def _place_in(file: list[str], path: str, comments: list[StoredComment]) -> list[LineComment]:
    placed = []
    for comment in comments:
        start, lines = comment.anchor.start, comment.anchor.lines
        if found := comment.anchor.find(file):
            start, lines = found, file[found - 1 : found - 1 + len(lines)]
        fields = comment.model_dump(include={"id", "side", "text"})
        placed.append(LineComment(**fields, path=path, start=start, lines=lines, outdated=not found))
    return placed


@dataclass(eq=False)
class ReviewSender:
    _comments: CommentStore
    _snapshots: SnapshotCache
    _sessions: SessionStore
    _sender: PromptSender

    def __post_init__(self) -> None:
        self._locks = KeyedLocks()

    async def agents_in(self, root: Path) -> list[SessionRecord]:
        agents = [record for record in self._sessions if _is_agent(record)]
        roots = await locate(agents)
        return [record for record in agents if roots[record.id] == root]

    async def send(self, root: Path, against: Against, session: str, remark: str, *, clear: bool) -> tuple[int, Sent]:
        """Send the comments, and return their number too. A second call waits for the first, and then finds none."""
        async with self._locks[root]:
            if not (comments := await self._comments.of(root)):
                raise Conflict("There are no comments to send. They may have been sent already.", code="no_comments")
            placed = await self._comments.place(await self._snapshots.of(root).fresh(against), comments)
            if len(prompt := write_prompt(root, placed, remark)) > MAX_PROMPT_LENGTH:
                raise TooLarge(f"The prompt would pass {MAX_PROMPT_LENGTH:,} characters. Remove some comments.")
            await self._check_recipient(session, root)
            sent = await self._sender.submit(session, prompt, Options(clear=clear, needs_agent=True))
            await self._comments.remove(comments)
            return len(comments), sent

    async def _check_recipient(self, session: str, root: Path) -> None:
        if not (record := self._sessions.find(session)):
            raise Conflict("That session has been closed. Pick another agent.", code="no_agent")
        if (await locate([record]))[record.id] != root:
            raise Conflict(f"“{record.title}” does not work in this checkout.", code="no_agent")
        if not record.is_running:
            raise Conflict(f"“{record.title}” has exited. Resume it, or pick another agent.", code="exited")
        if not _is_agent(record):
            raise Conflict(f"“{record.title}” is not an agent, and could run the comments as commands.", code="shell")


def _is_agent(record: SessionRecord) -> bool:
    """Whether the session is an agent, or a shell with an agent running in it."""
    return not (record.is_plain_shell() or record.sign_in)


def write_prompt(root: Path, comments: Sequence[LineComment], remark: str) -> str:
    """Build the prompt. Fixed text comes first and last, where a CLI would treat `/` or `@` as a command."""
    opening = f"I have reviewed the changes in {root}. The paths below start there."
    closing = "Please deal with each comment, and say so where you disagree."
    return "\n\n".join(filter(None, (opening, remark, *map(_describe, comments), closing)))


def _describe(comment: LineComment) -> str:
    end = comment.start + len(comment.lines) - 1
    place = f"line {end}" if end == comment.start else f"lines {comment.start}-{end}"
    if comment.side == "old":
        place += " of the old version, before the change"
    if comment.outdated:
        place += " (outdated: the file has changed there since)"
    quote = "\n".join(comment.lines)
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", quote)), default=0))
    return f"{comment.path}, {place}:\n{fence}\n{quote}\n{fence}\n{comment.text}"
