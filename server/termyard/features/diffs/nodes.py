"""A diff's node on the canvas, whose settings say what it shows."""

import asyncio
from pathlib import Path

from pydantic import BaseModel

from termyard.core.permissions import Caller
from termyard.features.canvas.editor import Editor
from termyard.features.canvas.model import Node
from termyard.features.canvas.nodes import NodeStore
from termyard.features.diffs.listing import shown
from termyard.features.diffs.model import DIFF, Against
from termyard.features.git.whereabouts import folder_of
from termyard.git.repository import Checkouts
from termyard.model.errors import Invalid
from termyard.sessions.store import SessionStore


class DiffSettings(BaseModel):
    """The `settings` of a diff's node."""

    folder: Path
    against: Against
    session: str


class DiffNodes:
    def __init__(self, nodes: NodeStore, editor: Editor, sessions: SessionStore, checkouts: Checkouts) -> None:
        self._nodes = nodes
        self._editor = editor
        self._sessions = sessions
        self._checkouts = checkouts
        self._turn = asyncio.Lock()

    def settings_of(self, id: str) -> DiffSettings:
        node = self._nodes.get(id)
        if node.kind != DIFF.name:
            raise Invalid(f"That node is a {node.kind}, and no diff.")
        return DiffSettings.model_validate(node.settings)

    async def open(self, caller: Caller, session: str, against: Against | None) -> Node:
        """A session has one at most for each checkout, and only a shell goes from one to another."""
        async with self._turn:
            record = self._sessions.get(session)
            place = await asyncio.to_thread(folder_of, record)
            if not (root := await self._checkouts.root_of(Path(place))):
                raise Invalid(f"{shown(place)} is in no git repository, so it has no changes.", code="not_a_repository")
            if (folder := shown(str(root))) != str(root):
                raise Invalid(f"The name of {folder} is not UTF-8, so its changes can't be shown.")
            for node in self._nodes:
                shows = node.kind == DIFF.name and self.settings_of(node.id)
                if shows and (shows.session, shows.folder) == (session, root):
                    return await self.compare_with(node.id, against) if against else node
            settings = DiffSettings(folder=root, session=session, against=against or await self._best_for(root))
            node = self._nodes.draft(DIFF, record.project)
            node = node.at(self._nodes.find_room(record.project, node.box, beside=session))
            node = node.but(title=f"Changes: {record.title}", settings=settings.model_dump(mode="json"))
            return await self._editor.add(caller, node)

    async def compare_with(self, id: str, against: Against) -> Node:
        self.settings_of(id)
        return await self._editor.configure(id, {"against": against})

    async def _best_for(self, root: Path) -> Against:
        """A branch that we made is one piece of work, which its commits would otherwise hide."""
        return "base" if await self._checkouts.noted_base(root) else "head"
