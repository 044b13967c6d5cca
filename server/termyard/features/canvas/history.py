"""The undo history. Each tab has its own, and undoes only what nobody has changed since."""

import re
import time
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Generic, Literal, TypeVar

from termyard.core.container import Service
from termyard.core.events import on
from termyard.core.permissions import Caller
from termyard.features.canvas.nodes import SESSION, Node, NodeStore
from termyard.features.canvas.trash import Trash
from termyard.features.projects import Project, ProjectEdited, Projects
from termyard.model.errors import Conflict
from termyard.sessions.events import Naming, SessionRenamed
from termyard.sessions.store import SessionStore

KEPT_STEPS, KEPT_TABS = 100, 32
POSITION = ("project", "x", "y")
# The fields of each group are undone together or not at all.
FIELD_GROUPS = (POSITION, ("width", "height"), ("title",), ("text",))

EDIT_NOTE = "Edit note"
# A note is saved every few keys. Saves that are closer together than this make one step.
TYPING_SECONDS = 10
TICKED = re.compile(r"\[[xX]\]")

Value = TypeVar("Value")


@dataclass(frozen=True)
class ValueChange(Generic[Value]):
    """A change to something other than a node, such as a project or a link. None means that it does not exist."""

    before: Value | None
    after: Value | None
    read: Callable[[], Value | None]
    write: Callable[[Value | None], Awaitable[None]]

    async def revert(self) -> "list[ValueChange[Value]]":
        """Put the old value back unless it has been changed since, and return what that has changed."""
        if self.read() != self.after:
            return []
        await self.write(self.before)
        return [replace(self, before=self.after, after=self.before)] if self.read() == self.before else []


@dataclass(frozen=True)
class Step:
    label: str
    changes: Sequence[tuple[Node, Node]] = ()
    """Each changed node, before and after."""
    opened: Sequence[Node] = ()
    closed: Sequence[str] = ()
    values: Sequence[ValueChange[Any]] = ()
    at: float = field(default_factory=time.monotonic)

    @property
    def is_empty(self) -> bool:
        changes_a_node = any(_reverted(new, old, new) != new for old, new in self.changes)
        return not (self.opened or self.closed or changes_a_node or any(v.before != v.after for v in self.values))


@dataclass
class Stacks:
    done: deque[Step] = field(default_factory=lambda: deque(maxlen=KEPT_STEPS))
    undone: deque[Step] = field(default_factory=lambda: deque(maxlen=KEPT_STEPS))


class UndoHistory(Service):
    def __init__(self, nodes: NodeStore, trash: Trash, projects: Projects, sessions: SessionStore) -> None:
        self._nodes = nodes
        self._trash = trash
        self._projects = projects
        self._sessions = sessions
        self._stacks: dict[Caller, Stacks] = {}

    def record(self, caller: Caller, step: Step) -> None:
        if not (step.is_empty or caller.session):  # An agent has no undo.
            stacks = self._stacks_of(caller)
            stacks.done.append(step)
            stacks.undone.clear()

    def record_writing(self, caller: Caller, before: Node, after: Node) -> None:
        """Record a change to a note's text. Ticking a box is a step of its own, and a run of typing is one."""
        if caller.session or before.text == after.text:
            return
        if TICKED.sub("[ ]", before.text) == TICKED.sub("[ ]", after.text):
            self.record(caller, Step("Tick", [(before, after)]))
            return
        done = self._stacks_of(caller).done
        if done and done[-1].label == EDIT_NOTE and time.monotonic() - done[-1].at < TYPING_SECONDS:
            [(first, last)] = done[-1].changes
            if (last.id, last.text) == (before.id, before.text):
                before = before.replace(text=first.text)
                done.pop()
        self.record(caller, Step(EDIT_NOTE, [(before, after)]))

    @on(SessionRenamed)
    def record_rename(self, event: SessionRenamed) -> None:
        id = event.session.id

        def read() -> Naming | None:
            if not (record := self._sessions.find(id)):
                return None
            # An agent's own title changes as it works, which is nobody's edit.
            return Naming.of(record) if record.is_renamed or event.before.is_renamed else event.before

        async def write(naming: Naming | None) -> None:
            if naming:
                await self._sessions.rename(self._sessions.get(id), naming)

        self.record(event.caller, Step("Rename", values=[ValueChange(event.before, read(), read, write)]))

    @on(ProjectEdited)
    def record_project(self, event: ProjectEdited) -> None:
        before, after = event.before, event.after
        label = "Add project" if not before else "Rename" if before.folder == after.folder else "Edit project"
        self.record(event.caller, Step(label, values=[self.project_change(after.id, before, after)]))

    def project_change(self, id: str, before: Project | None, after: Project | None) -> ValueChange[Project]:
        return ValueChange(before, after, partial(self._find_project, id), partial(self._write_project, id))

    async def reopen(self, caller: Caller, id: str) -> Node:
        """Reopen a node. If its place has been taken, the steps that led there now lead to its new place."""
        closed = self._trash.get(id)
        node = await self._trash.reopen(id)

        def follow(each: Node) -> Node:
            is_there = each.id == id and _fields(each, POSITION) == _fields(closed, POSITION)
            return each.replace(**_fields(node, POSITION)) if is_there else each

        has_moved = follow(closed) != closed
        for owner, stacks in self._stacks.items():
            # A close is spent unless its owner can undo this reopening. Otherwise it would undo someone's later close.
            is_spent = owner != caller or node.kind == SESSION
            for steps in (stacks.done, stacks.undone):
                for index, step in enumerate(list(steps)):
                    if has_moved:
                        step = replace(step, changes=[(follow(old), follow(new)) for old, new in step.changes])
                    if is_spent and id in step.closed:
                        step = replace(step, closed=[each for each in step.closed if each != id])
                    steps[index] = step
        return node

    async def apply(self, caller: Caller, verb: Literal["undo", "redo"]) -> Step:
        stacks = self._stacks_of(caller)
        source, target = (stacks.done, stacks.undone) if verb == "undo" else (stacks.undone, stacks.done)
        while source and self._is_spent(source[-1]):
            source.pop()
        if not source:
            raise Conflict(f"There is nothing to {verb}.", code="no_history")
        step = source.pop()
        try:
            inverse = await self._reverse(caller, step)
        except Exception as error:
            # A full disk may clear, but a step that can never work must not block the earlier ones.
            if not isinstance(error, Conflict):
                source.append(step)
            raise
        if inverse.is_empty:
            message = f"Could not {verb} “{step.label}”, because that has been changed since."
            raise Conflict(f"{message} {verb.capitalize()} again for the next step.", code="overtaken")
        # One keypress too many must never end an agent, so reopening a session can't be undone.
        closable = [node for node in inverse.opened if node.kind != SESSION]
        if not (again := replace(inverse, opened=closable, at=0)).is_empty:
            target.append(again)
        return inverse

    def _is_spent(self, step: Step) -> bool:
        """Whether there is nothing left to take back, as when all that the step closed is open."""
        return replace(step, closed=[id for id in step.closed if id not in self._nodes]).is_empty

    async def _reverse(self, caller: Caller, step: Step) -> Step:
        # A project comes back before its nodes do, and goes after them.
        values = [each for value in step.values if value.before is not None for each in await value.revert()]
        nodes = {node.id: node for node in self._nodes}
        wanted = [_reverted(nodes[new.id], old, new) for old, new in step.changes if new.id in nodes]
        possible = [node for node in wanted if node != nodes[node.id] and self._find_project(node.project)]
        changes = [(nodes[node.id], node) for node in await self._nodes.change(possible)]
        # A note that someone else has written in stays.
        closed = [node.id for node in step.opened if node.id in nodes and nodes[node.id].text == node.text]
        for id in closed:
            await self._trash.close(id)
        opened = [await self.reopen(caller, id) for id in reversed(step.closed) if id in self._trash]
        values += [each for value in step.values if value.before is None for each in await value.revert()]
        return Step(step.label, changes, opened, closed, values)

    def _find_project(self, id: str) -> Project | None:
        return self._projects.get(id) if self._projects.or_home(id) == id else None

    async def _write_project(self, id: str, project: Project | None) -> None:
        if project:
            await self._projects.save(project)
        elif not self._nodes.of(id):
            await self._projects.remove(id)

    def _stacks_of(self, caller: Caller) -> Stacks:
        stacks = self._stacks[caller] = self._stacks.pop(caller, Stacks())
        if len(self._stacks) > KEPT_TABS:
            del self._stacks[next(iter(self._stacks))]
        return stacks


def _fields(node: Node, names: Sequence[str]) -> dict[str, object]:
    return {name: getattr(node, name) for name in names}


def _reverted(present: Node, before: Node, after: Node) -> Node:
    untouched = [names for names in FIELD_GROUPS if _fields(present, names) == _fields(after, names)]
    node = present.replace(**{name: getattr(before, name) for names in untouched for name in names})
    return node if node.text == present.text else node.replace(revision=present.revision + 1)
