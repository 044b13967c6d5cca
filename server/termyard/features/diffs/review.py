"""Sends a checkout's line comments to an agent, as one prompt."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from termyard.core.tasks import KeyedLocks
from termyard.features.diffs.changes import SnapshotCache
from termyard.features.diffs.comments import CommentStore
from termyard.features.diffs.model import Against, LineComment
from termyard.features.git.session_checkout import locate
from termyard.features.input.outcomes import Sent
from termyard.features.input.sender import Options, PromptSender
from termyard.model.errors import Conflict, TooLarge
from termyard.sessions.record import SessionRecord
from termyard.sessions.store import SessionStore

MAX_PROMPT_LENGTH = 500_000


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
            if not (comments := self._comments.of(str(root))):
                raise Conflict("There are no comments to send. They may have been sent already.", code="no_comments")
            placed = await self._comments.place(await self._snapshots.fresh(root, against), comments)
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
