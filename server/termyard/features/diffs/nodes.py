"""Opens diff nodes on the canvas, and keeps each with its session's title and checkout."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel

from termyard.core.events import Event, Events, on
from termyard.core.permissions import Caller
from termyard.features.canvas.editor import CanvasEditor
from termyard.features.canvas.nodes import Node, NodeAdded, NodeStore
from termyard.features.diffs.comments import CommentStore
from termyard.features.diffs.model import CHECKOUT, DIFF, DiffRequest
from termyard.features.git.session_checkout import locate
from termyard.features.git.snapshots import Against
from termyard.features.shells.foreground import read_foreground, spelled_from
from termyard.git.base import stored_base
from termyard.git.changes import display_path
from termyard.git.command import Git
from termyard.git.repository import Checkouts
from termyard.git.status import find_root
from termyard.launch.folders import find_folder
from termyard.model.errors import Invalid, Problem
from termyard.sessions.events import SessionChanged, SessionClosed
from termyard.sessions.record import SessionRecord
from termyard.sessions.store import SessionStore

TITLE_PREFIX = "Changes: "


class DiffSettings(BaseModel):
    """The `settings` of a diff's node."""

    folder: Path
    against: Against
    session: str
    # The title that Termyard last gave the node. If the node has another, the user has renamed it.
    title: str | None = None


@dataclass(frozen=True)
class DiffsOutdated(Event):
    """A session's diffs may no longer have its title or its checkout."""

    session: SessionRecord


@dataclass(eq=False)
class DiffNodes:
    _nodes: NodeStore
    _editor: CanvasEditor
    _sessions: SessionStore
    _comments: CommentStore
    _git: Git
    _checkouts: Checkouts
    _events: Events

    def __post_init__(self) -> None:
        self._lock = asyncio.Lock()
        # Each session's title and folder, as its diffs last followed them.
        self._followed: dict[str, tuple[str, str]] = {}

    def settings_of(self, id: str) -> DiffSettings:
        node = self._nodes.get(id)
        if node.kind != DIFF.name:
            raise Invalid(f"That is a {node.kind}, not a diff.")
        return DiffSettings.model_validate(node.settings)

    async def resolve(self, request: DiffRequest) -> DiffSettings:
        """Return what a request's diff shows. One that has no node has no session either."""
        if request.id != CHECKOUT:
            return self.settings_of(request.id)
        if not (folder := request.folder):
            raise Invalid(f"The id `{CHECKOUT}` needs a `folder`.")
        root = _require_root(folder, await asyncio.to_thread(lambda: find_root(str(find_folder(folder)))))
        return DiffSettings(folder=root, against=request.against or await self._usual_comparison(root), session="")

    async def open(self, caller: Caller, session: str, against: Against | None) -> Node:
        """Open a diff of the checkout that a session works in now, or find the one that it has."""
        record = self._sessions.get(session)
        if record.pid and record.is_running and record.backend.is_shell:  # It may have only just moved.
            found = await asyncio.to_thread(read_foreground, record.pid)
            if found and found.folder:
                self._sessions.set_folder(record, await asyncio.to_thread(spelled_from, record.cwd, found.folder))
        await self._follow(record)
        async with self._lock:
            root = _require_root(record.folder, await self._checkouts.root_of(Path(record.folder)))
            for node in self._diffs_of(record):
                if node.settings["folder"] == str(root):
                    return await self.compare_with(node.id, against) if against else node
            title, against = TITLE_PREFIX + record.title, against or await self._usual_comparison(root)
            settings = DiffSettings(folder=root, session=session, against=against, title=title)
            node = self._nodes.draft(DIFF, record.project)
            node = node.at(self._nodes.find_space(record.project, node.box, beside=session))
            return await self._editor.add(caller, node.replace(title=title, settings=settings.model_dump(mode="json")))

    async def compare_with(self, id: str, against: Against) -> Node:
        self.settings_of(id)
        return await self._editor.configure(id, {"against": against})

    @on(SessionChanged)
    def check_session(self, event: SessionChanged) -> None:
        record = event.session
        if self._followed.get(record.id) != (record.title, record.folder):
            self._followed[record.id] = record.title, record.folder
            self._events.publish(DiffsOutdated(record))

    @on(NodeAdded)
    def check_reopened(self, event: NodeAdded) -> None:
        if event.node.kind == DIFF.name and (record := self._sessions.find(event.node.settings["session"])):
            self._events.publish(DiffsOutdated(record))

    @on(SessionClosed)
    def forget_session(self, event: SessionClosed) -> None:
        self._followed.pop(event.session.id, None)

    @on(DiffsOutdated)
    async def follow_session(self, event: DiffsOutdated) -> None:
        with suppress(Problem):  # The diff may have been closed, or its checkout deleted.
            await self._follow(event.session)

    async def _follow(self, record: SessionRecord) -> None:
        async with self._lock:
            for node in (diffs := self._diffs_of(record)):
                given = node.settings.get("title", node.title)  # Version 0.1.0 didn't store it.
                is_ours = node.title == given and given.startswith(TITLE_PREFIX)
                if is_ours and (title := TITLE_PREFIX + record.title) != node.title:
                    await self._editor.configure(node.id, {"title": title}, title=title)
            root = (await locate([record]))[record.id] if diffs else None
            if not root or display_path(str(root)) != str(root):
                return
            if any(node.settings["folder"] == str(root) for node in diffs):
                return
            # A diff with unsent comments stays, or they would be out of reach.
            if free := next((each for each in diffs if not self._comments.has_any(each.settings["folder"])), None):
                against = await self._usual_comparison(root)
                await self._editor.configure(free.id, {"folder": str(root), "against": against})

    def _diffs_of(self, record: SessionRecord) -> list[Node]:
        return [node for node in self._nodes if node.kind == DIFF.name and node.settings["session"] == record.id]

    async def _usual_comparison(self, root: Path) -> Against:
        """A branch that Termyard made is one piece of work, so its diff includes its commits."""
        branch = (await self._git.run(root, "branch", "--show-current")).text
        return "base" if await stored_base(self._git, root, branch) else "head"


def _require_root(folder: str, root: Path | None) -> Path:
    if not root:
        message = f"{display_path(folder)} is in no git repository, so it has no changes."
        raise Invalid(message, code="not_a_repository")
    if (name := display_path(str(root))) != str(root):
        raise Invalid(f"The name of {name} is not UTF-8, so its changes can't be shown.")
    return root
