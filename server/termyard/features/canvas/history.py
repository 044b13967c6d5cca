"""Undo and redo on the canvas. Each tab has its own history, and undoes only what nobody has changed since."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from termyard.core.permissions import Caller
from termyard.features.canvas.nodes import SESSION, Node, NodeStore
from termyard.features.canvas.trash import Trash
from termyard.features.projects import Projects
from termyard.model.errors import Conflict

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
