"""Applies edits to the canvas one at a time, and records each as a step that can be undone."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import NamedTuple

from termyard.core.permissions import Caller, Permissions, Right
from termyard.features.canvas.geometry import GAP, Box, BoxIndex, grid_layout, space_near
from termyard.features.canvas.history import Step, UndoHistory
from termyard.features.canvas.nodes import GROUP, MAX_NOTE_LENGTH, NOTE, SESSION, Node, NodeStore
from termyard.features.canvas.trash import MAX_KEPT, Trash
from termyard.features.projects import HOME, Projects
from termyard.model.errors import Conflict, Forbidden, Invalid, TooLarge

MAX_NODES_OPENED = 50
SCREEN_ASPECT = 1.5
# This leaves room for a group's name.
GROUP_HEADER = 40


class LineEdit(NamedTuple):
    """Replaces the base's lines from `start` up to `end`."""

    start: int
    end: int
    lines: tuple[str, ...]


def merge(base: str, first: str, second: str) -> str:
    """Merge two edits of `base` line by line. Where both changed the same lines, keep both, one below the other."""
    lines = base.split("\n")
    merged: list[str] = []
    position = 0
    for edit in sorted(dict.fromkeys(_edits(lines, first) + _edits(lines, second)), key=lambda edit: edit.start):
        merged += [*lines[position : edit.start], *edit.lines]
        position = max(position, edit.end)
    return "\n".join(merged + lines[position:])


def _edits(base: list[str], text: str) -> list[LineEdit]:
    lines = text.split("\n")
    steps = SequenceMatcher(None, base, lines).get_opcodes()
    return [LineEdit(start, end, tuple(lines[low:high])) for kind, start, end, low, high in steps if kind != "equal"]


@dataclass(eq=False)
class CanvasEditor:
    _nodes: NodeStore
    _trash: Trash
    _history: UndoHistory
    _projects: Projects
    _permissions: Permissions

    def __post_init__(self) -> None:
        self._lock = asyncio.Lock()

    async def add(self, caller: Caller, node: Node) -> Node:
        async with self._lock:
            self._check_limit(caller)
            await self._nodes.add(node, opened_by=caller.session)
            node = self._nodes.get(node.id)  # A listener may have put it into a group.
        self._history.record(caller, Step(f"Add {node.kind}", opened=[node]))
        return node

    async def arrange(self, caller: Caller, patches: Mapping[str, Mapping[str, object]]) -> list[Node]:
        """Change the given fields of nodes. A group that is moved but not resized takes its members along."""
        async with self._lock:
            nodes = {id: self._nodes.get(id).replace(**patch) for id, patch in patches.items()}
            if any("title" in patches[id] and node.kind == SESSION for id, node in nodes.items()):
                raise Invalid("A session has its own title. Change it with `session.rename`.")
            moved = [node for node in nodes.values() if not patches[node.id].keys() & {"width", "height"}]
            is_renaming = all(patch.keys() == {"title"} for patch in patches.values())
            label = "Rename" if is_renaming else "Move" if len(moved) == len(nodes) else "Resize"
            members = self._members_moved_with(moved).items()
            carried = {id: node for id, node in members if self._permissions.allows(caller, Right.READ, id)}
            return await self._apply(caller, label, carried | nodes)

    async def group(self, caller: Caller, group: Node, ids: Sequence[str]) -> Node:
        """Add a group around nodes. If its frame would take in others, the nodes are first gathered in free space."""
        async with self._lock:
            self._check_limit(caller)
            chosen = [self._nodes.get(id) for id in dict.fromkeys(ids)]
            others = self._others(chosen)
            moved: dict[str, Node] = {}
            if any(map(group.at(frame_around(chosen)).contains, others)):
                grid = self._in_grid(chosen).items()
                gathered = {id: node for id, node in grid if self._permissions.allows(caller, Right.READ, id)}
                frame = frame_around(list(gathered.values()))
                space = space_near(frame, [each.box for each in others])
                moved = {id: node.shifted(space.x - frame.x, space.y - frame.y) for id, node in gathered.items()}
            group = group.at(frame_around(list(moved.values()) or chosen))
            await self._nodes.add(group, opened_by=caller.session)
            self._history.record(caller, Step("Add group", await self._change(moved), opened=[group]))
            return group

    async def tidy(self, caller: Caller, project: str, ids: Sequence[str] | None) -> list[Node]:
        async with self._lock:
            wanted = set(ids or ())
            if not (chosen := [node for node in self._nodes.of(project) if ids is None or node.id in wanted]):
                return []
            nodes, taken = self._in_grid(chosen), [each.box for each in self._others(chosen)]
            space = space_near(Box.around(node.box for node in nodes.values()), taken)
            return await self._apply(caller, "Tidy", _moved_to(space, nodes))

    async def transfer(self, caller: Caller, ids: Sequence[str], project: str) -> list[Node]:
        """Move nodes to another project, keeping their relative positions."""
        async with self._lock:
            chosen = [node for node in map(self._nodes.get, ids) if node.project != project]
            return await self._apply(caller, "Move to project", self._transferred(chosen, project))

    async def remove_project(self, caller: Caller, id: str) -> None:
        """Remove a project, and move its nodes to Home."""
        async with self._lock:
            removal = self._history.project_change(id, self._projects.get(id), None)
            changes = await self._change(self._transferred(self._nodes.of(id), HOME))
            await self._projects.remove(id)
            changes += await self._change(self._transferred(self._nodes.of(id), HOME))  # Any that arrived meanwhile.
            self._history.record(caller, Step("Remove project", changes, values=[removal]))

    async def write(self, caller: Caller, id: str, text: str, base: str | None) -> Node:
        async with self._lock:
            note = self._nodes.get(id)
            if note.kind != NOTE:
                raise Invalid(f"Only a note has text, and that is a {note.kind}.")
            if base not in (None, note.text):
                text = await asyncio.to_thread(merge, base or "", note.text, text)
            if len(text) > MAX_NOTE_LENGTH:
                message = f"With another tab's edits, the note would pass {MAX_NOTE_LENGTH:,} characters. Shorten it."
                raise TooLarge(message)
            await self._nodes.change([self._nodes.get(id).replace(text=text, revision=note.revision + 1)])
            self._history.record_writing(caller, note, self._nodes.get(id))
            return self._nodes.get(id)

    async def configure(self, id: str, settings: Mapping[str, str], *, title: str | None = None) -> Node:
        """Change what a feature keeps in a node. It is not the user's edit, so it can't be undone."""
        async with self._lock:
            node = self._nodes.get(id)
            await self._nodes.change([node.replace(settings=node.settings | dict(settings), title=title or node.title)])
            return self._nodes.get(id)

    async def reopen(self, caller: Caller, id: str) -> Node:
        node = await self._history.reopen(caller, id)
        if node.kind != SESSION:  # Undo never ends a session.
            self._history.record(caller, Step("Reopen", opened=[node]))
        return node

    async def close(self, caller: Caller, ids: Sequence[str]) -> None:
        nodes = [self._nodes.get(id) for id in dict.fromkeys(ids)]
        if sum(node.kind == NOTE and bool(node.text) for node in nodes) > MAX_KEPT:
            raise Conflict(
                f"Only {MAX_KEPT} closed notes are kept, so some of these would be lost. Close fewer at once."
            )
        # Close empty notes first, because the trash drops its oldest entries.
        nodes.sort(key=lambda node: bool(node.text))
        self._history.record(caller, Step("Close", closed=[node.id for node in nodes]))
        # A terminal can take seconds to end, which must not hold up other edits.
        await asyncio.gather(*(self._trash.close(node.id) for node in nodes if node.kind == SESSION))
        async with self._lock:
            for node in nodes:
                if node.id in self._nodes:
                    await self._trash.close(node.id, by_agent=caller.session is not None)

    async def undo(self, caller: Caller) -> Step:
        async with self._lock:
            return await self._history.apply(caller, "undo")

    async def redo(self, caller: Caller) -> Step:
        async with self._lock:
            return await self._history.apply(caller, "redo")

    def _check_limit(self, caller: Caller) -> None:
        if not caller.session:
            return
        nodes = (node for node in self._nodes if node.kind != SESSION)
        if sum(self._permissions.allows(caller, Right.CLOSE, node.id) for node in nodes) >= MAX_NODES_OPENED:
            message = f"You have opened {MAX_NODES_OPENED} notes, groups and diffs, which is the limit. Close one."
            raise Forbidden(message, code="over_limit")

    def _members_moved_with(self, moved: Sequence[Node]) -> dict[str, Node]:
        if not (groups := [node for node in moved if node.kind == GROUP]):
            return {}
        nodes, members = list(self._nodes), {}
        index = BoxIndex([node.box for node in nodes])
        for new in groups:
            old = self._nodes.get(new.id)
            for member in filter(old.contains, (nodes[each] for each in sorted(set(index.near(old.box))))):
                members[member.id] = member.shifted(new.x - old.x, new.y - old.y)
        return members

    def _in_grid(self, chosen: Sequence[Node]) -> dict[str, Node]:
        """Arrange nodes in a grid. A group takes its members along."""
        units = _outermost(chosen)
        grid = grid_layout([node.box for node in units], SCREEN_ASPECT)
        tidied = [node.at(box) for node, box in zip(units, grid, strict=True)]
        return self._members_moved_with(tidied) | {node.id: node for node in tidied}

    def _others(self, chosen: Sequence[Node]) -> list[Node]:
        """Return the project's nodes that are not chosen, in a chosen group, or a group around all that are chosen."""
        units = _outermost(chosen)
        own = {node.id for node in units} | self._members_moved_with(units).keys()
        return [
            each
            for each in self._nodes.of(units[0].project)
            if each.id not in own and not all(map(each.contains, units))
        ]

    def _transferred(self, chosen: Sequence[Node], project: str) -> dict[str, Node]:
        if not chosen:
            return {}
        nodes = self._members_moved_with(chosen) | {node.id: node for node in chosen}
        space = self._nodes.find_space(project, Box.around(node.box for node in nodes.values()))
        return {id: node.replace(project=project) for id, node in _moved_to(space, nodes).items()}

    async def _change(self, nodes: Mapping[str, Node]) -> list[tuple[Node, Node]]:
        """Store nodes, and return each one before and after."""
        before = {id: self._nodes.get(id) for id in nodes}
        return [(before[node.id], node) for node in await self._nodes.change(list(nodes.values()))] if nodes else []

    async def _apply(self, caller: Caller, label: str, nodes: Mapping[str, Node]) -> list[Node]:
        changes = await self._change(nodes)
        self._history.record(caller, Step(label, changes))
        return [after for _, after in changes]


def _outermost(nodes: Sequence[Node]) -> list[Node]:
    groups = [node for node in nodes if node.kind == GROUP]
    index = BoxIndex([group.box for group in groups])
    return [node for node in nodes if not any(groups[each].contains(node) for each in index.near(node.box))]


def frame_around(nodes: Sequence[Node]) -> Box:
    x, y, width, height = Box.around(node.box for node in nodes).grown(GAP / 2)
    return Box(x, y - GROUP_HEADER, width, height + GROUP_HEADER)


def _moved_to(space: Box, nodes: Mapping[str, Node]) -> dict[str, Node]:
    whole = Box.around(node.box for node in nodes.values())
    return {id: node.shifted(space.x - whole.x, space.y - whole.y) for id, node in nodes.items()}
