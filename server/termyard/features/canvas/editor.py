"""Applies edits to the canvas one at a time, and undoes them.

Each tab has its own undo history, and undoes only what nobody has changed since.
"""

import asyncio
from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from typing import Literal, NamedTuple

from termyard.core.permissions import Caller, Permissions, Right
from termyard.features.canvas.geometry import GAP, Box, grid_layout, space_near
from termyard.features.canvas.nodes import MAX_NOTE_LENGTH, NOTE, SESSION, Node, NodeStore
from termyard.features.canvas.trash import MAX_KEPT, Trash
from termyard.features.projects import Projects
from termyard.model.errors import Conflict, Forbidden, Invalid, TooLarge

MAX_NODES_OPENED = 50
SCREEN_ASPECT = 1.5
# This leaves room for a group's name.
GROUP_HEADER = 40

KEPT_STEPS, KEPT_TABS = 100, 32
# The fields of each group are undone together or not at all. A note's editor has its own undo for the text.
FIELD_GROUPS = (("project", "x", "y"), ("width", "height"), ("title",))


@dataclass(frozen=True)
class Step:
    label: str
    changes: Sequence[tuple[Node, Node]] = ()
    """Each changed node, before and after."""
    opened: Sequence[str] = ()
    closed: Sequence[str] = ()

    @property
    def is_empty(self) -> bool:
        return not (self.opened or self.closed or any(_reverted(new, old, new) != new for old, new in self.changes))


@dataclass
class Stacks:
    done: deque[Step] = field(default_factory=lambda: deque(maxlen=KEPT_STEPS))
    undone: deque[Step] = field(default_factory=lambda: deque(maxlen=KEPT_STEPS))


class UndoHistory:
    def __init__(self, nodes: NodeStore, trash: Trash, projects: Projects) -> None:
        self._nodes = nodes
        self._trash = trash
        self._projects = projects
        self._stacks: dict[Caller, Stacks] = {}

    def record(self, caller: Caller, step: Step) -> None:
        if not (step.is_empty or caller.session):  # An agent has no undo.
            stacks = self._stacks_of(caller)
            stacks.done.append(step)
            stacks.undone.clear()

    async def apply(self, caller: Caller, verb: Literal["undo", "redo"]) -> Step:
        stacks = self._stacks_of(caller)
        source, target = (stacks.done, stacks.undone) if verb == "undo" else (stacks.undone, stacks.done)
        if not source:
            raise Conflict(f"There is nothing to {verb}.", code="no_history")
        step = source[-1]
        inverse = await self._reverse(step)
        source.pop()
        if inverse.is_empty:
            raise Conflict(f"Could not {verb} “{step.label}”: that has been changed since.", code="overtaken")
        # One keypress too many must never end an agent, so reopening a session can't be undone.
        closable = [id for id in inverse.opened if id in self._nodes and self._nodes.get(id).kind != SESSION]
        if not (again := Step(step.label, inverse.changes, closable, inverse.closed)).is_empty:
            target.append(again)
        return inverse

    async def _reverse(self, step: Step) -> Step:
        nodes = {node.id: node for node in self._nodes}
        wanted = [_reverted(nodes[new.id], old, new) for old, new in step.changes if new.id in nodes]
        possible = [node for node in wanted if node != nodes[node.id] and self._has_project(node)]
        changes = [(nodes[node.id], node) for node in await self._nodes.change(possible)]
        closed = [id for id in step.opened if id in self._nodes]
        for id in closed:
            await self._trash.close(id)
        opened = [(await self._trash.reopen(id)).id for id in reversed(step.closed) if id in self._trash]
        return Step(step.label, changes, opened, closed)

    def _has_project(self, node: Node) -> bool:
        return self._projects.or_home(node.project) == node.project

    def _stacks_of(self, caller: Caller) -> Stacks:
        stacks = self._stacks[caller] = self._stacks.pop(caller, Stacks())
        if len(self._stacks) > KEPT_TABS:
            del self._stacks[next(iter(self._stacks))]
        return stacks


def _reverted(present: Node, before: Node, after: Node) -> Node:
    untouched = (
        names for names in FIELD_GROUPS if all(getattr(present, name) == getattr(after, name) for name in names)
    )
    return present.replace(**{name: getattr(before, name) for names in untouched for name in names})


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


class CanvasEditor:
    def __init__(self, nodes: NodeStore, trash: Trash, history: UndoHistory, permissions: Permissions) -> None:
        self._permissions = permissions
        self._nodes = nodes
        self._trash = trash
        self._history = history
        self._lock = asyncio.Lock()

    async def add(self, caller: Caller, node: Node) -> Node:
        async with self._lock:
            self._check_limit(caller)
            await self._nodes.add(node, opened_by=caller.session)
        self._history.record(caller, Step(f"Add {node.kind}", opened=[node.id]))
        return node

    async def arrange(self, caller: Caller, patches: Mapping[str, Mapping[str, object]]) -> list[Node]:
        """Change the given fields of nodes. A group that is moved but not resized takes its members along."""
        async with self._lock:
            nodes = {id: self._nodes.get(id).replace(**patch) for id, patch in patches.items()}
            if any("title" in patches[id] and node.kind == SESSION for id, node in nodes.items()):
                raise Invalid("A session's node has the session's title. Rename the session.")
            moved = [node for node in nodes.values() if not patches[node.id].keys() & {"width", "height"}]
            is_renaming = all(patch.keys() == {"title"} for patch in patches.values())
            label = "Rename" if is_renaming else "Move" if len(moved) == len(nodes) else "Resize"
            members = self._members_moved_with(moved).items()
            carried = {id: node for id, node in members if self._permissions.allows(caller, Right.READ, id)}
            return await self._apply(caller, label, carried | nodes)

    async def tidy(self, caller: Caller, project: str, ids: Sequence[str] | None) -> list[Node]:
        async with self._lock:
            everything = self._nodes.of(project)
            chosen = [node for node in everything if ids is None or node.id in ids]
            units = [node for node in chosen if not any(other.contains(node) for other in chosen)]
            if not units:
                return []
            grid = grid_layout([node.box for node in units], SCREEN_ASPECT)
            tidied = [node.at(box) for node, box in zip(units, grid, strict=True)]
            nodes = self._members_moved_with(tidied) | {node.id: node for node in tidied}
            others = [each for each in everything if each.id not in nodes and not all(map(each.contains, units))]
            space = space_near(Box.around(node.box for node in nodes.values()), [each.box for each in others])
            return await self._apply(caller, "Tidy", _moved_to(space, nodes))

    async def transfer(self, caller: Caller, ids: Sequence[str], project: str) -> list[Node]:
        """Move nodes to another project, keeping their relative positions."""
        async with self._lock:
            chosen = [node for node in map(self._nodes.get, ids) if node.project != project]
            if not chosen:
                return []
            nodes = self._members_moved_with(chosen) | {node.id: node for node in chosen}
            space = self._nodes.find_space(project, Box.around(node.box for node in nodes.values()))
            moved = {id: node.replace(project=project) for id, node in _moved_to(space, nodes).items()}
            return await self._apply(caller, "Move to project", moved)

    async def write(self, id: str, text: str, base: str | None) -> Node:
        async with self._lock:
            note = self._nodes.get(id)
            if note.kind != NOTE:
                raise Invalid(f"Only a note has text, and that node is a {note.kind}.")
            if base not in (None, note.text):
                text = await asyncio.to_thread(merge, base or "", note.text, text)
            if len(text) > MAX_NOTE_LENGTH:
                raise TooLarge(f"With another tab's edits, the note would pass {MAX_NOTE_LENGTH:,} characters.")
            await self._nodes.change([self._nodes.get(id).replace(text=text, revision=note.revision + 1)])
            return self._nodes.get(id)

    async def configure(self, id: str, settings: Mapping[str, str]) -> Node:
        async with self._lock:
            node = self._nodes.get(id)
            await self._nodes.change([node.replace(settings=node.settings | dict(settings))])
            return self._nodes.get(id)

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
        nodes = (node for node in self._nodes if caller.session and node.kind != SESSION)
        if sum(self._permissions.allows(caller, Right.CLOSE, node.id) for node in nodes) >= MAX_NODES_OPENED:
            message = f"You have opened {MAX_NODES_OPENED} notes, groups and diffs, which is the limit. Close one."
            raise Forbidden(message, code="over_limit")

    def _members_moved_with(self, moved: Sequence[Node]) -> dict[str, Node]:
        members = {}
        for new in moved:
            old = self._nodes.get(new.id)
            for member in filter(old.contains, self._nodes):
                members[member.id] = member.shifted(new.x - old.x, new.y - old.y)
        return members

    async def _apply(self, caller: Caller, label: str, nodes: Mapping[str, Node]) -> list[Node]:
        before = {id: self._nodes.get(id) for id in nodes}
        after = await self._nodes.change(list(nodes.values()))
        self._history.record(caller, Step(label, [(before[node.id], node) for node in after]))
        return after


def frame_around(nodes: Sequence[Node]) -> Box:
    x, y, width, height = Box.around(node.box for node in nodes).grown(GAP / 2)
    return Box(x, y - GROUP_HEADER, width, height + GROUP_HEADER)


def _moved_to(space: Box, nodes: Mapping[str, Node]) -> dict[str, Node]:
    whole = Box.around(node.box for node in nodes.values())
    return {id: node.shifted(space.x - whole.x, space.y - whole.y) for id, node in nodes.items()}
