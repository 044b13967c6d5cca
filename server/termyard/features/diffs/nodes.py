"""Opens diff nodes on the canvas, and reads the settings that say what each one compares."""

import asyncio
from pathlib import Path

from pydantic import BaseModel

from termyard.core.permissions import Caller
from termyard.features.canvas.editor import Editor
from termyard.features.canvas.nodes import Node, NodeStore
from termyard.features.diffs.changes import display_path
from termyard.features.diffs.model import DIFF, Against
from termyard.features.git.session_checkout import folder_of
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
            settings = DiffSettings(folder=root, session=session, against=against or await self._default_against(root))
            node = self._nodes.draft(DIFF, record.project)
            node = node.at(self._nodes.find_space(record.project, node.box, beside=session))
            node = node.replace(title=f"Changes: {record.title}", settings=settings.model_dump(mode="json"))
            return await self._editor.add(caller, node)

    async def compare_with(self, id: str, against: Against) -> Node:
        self.settings_of(id)
        return await self._editor.configure(id, {"against": against})

    async def _default_against(self, root: Path) -> Against:
        """Choose the default comparison. A branch that Termyard made is one piece of work, so show its commits too."""
        return "base" if await self._checkouts.stored_base(root) else "head"
