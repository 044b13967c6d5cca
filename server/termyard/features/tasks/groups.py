"""Keeps a task's sessions and diffs in one group on the canvas, which grows and shrinks with them."""

from dataclasses import dataclass

from termyard.core.events import on
from termyard.features.canvas.editor import frame_around
from termyard.features.canvas.geometry import GAP, Box, space_beside, space_in_view, space_near
from termyard.features.canvas.nodes import (
    GROUP_KIND,
    MAX_NODES,
    Node,
    NodeAdded,
    NodeRemoved,
    NodeStore,
    NodesTransferred,
    Viewports,
)
from termyard.features.tasks.adoption import AttemptStarted
from termyard.features.tasks.model import TaskRow
from termyard.features.tasks.store import TaskStore

# This shape puts up to three terminals in a row.
GROUP_ASPECT = 2


@dataclass(eq=False)
class TaskGroups:
    """All of it happens without an `await`, so that a new node is in its place before its caller gets the reply."""

    _tasks: TaskStore
    _nodes: NodeStore
    _viewports: Viewports

    def nodes_of(self, task: TaskRow) -> list[Node]:
        return [node for node in self._nodes if self._task_of(node) is task]

    def rename(self, task: TaskRow) -> None:
        if group := self._nodes.find(task.group):
            self._nodes.put_soon(group.replace(title=task.title))

    @on(AttemptStarted)
    def group_attempt(self, event: AttemptStarted) -> None:
        if event.session and (node := self._nodes.find(event.session.id)):
            self._take_in(event.task, node, may_move=event.is_new)

    @on(NodeAdded)
    def group_node(self, event: NodeAdded) -> None:
        if (task := self._task_of(event.node)) and (node := self._nodes.find(event.node.id)):
            self._take_in(task, node, may_move=not event.is_reopened)

    @on(NodeRemoved)
    def shrink_group(self, event: NodeRemoved) -> None:
        for task in self._tasks:
            if not (event.node and (group := self._nodes.find(task.group))):
                continue
            # The user may have dragged the last session out before closing it.
            if group.contains(event.node) or not any(map(self._tasks.sessions_of, task.attempts)):
                self._shrink(task, group)

    @on(NodesTransferred)
    def follow_transfer(self, event: NodesTransferred) -> None:
        """Move a group that all of its members have left to their new project."""
        for node in event.nodes:
            if task := self._task_of(node):
                if (group := self._nodes.find(task.group)) and not self._members_of(group):
                    members = [each for each in event.nodes if self._task_of(each) is task]
                    group = group.replace(project=node.project).at(frame_around(members))
                    others = self._boxes_outside(group, members)
                    space = group.box if group.box.avoids(others) else space_near(group.box, others)
                    self._nodes.put_soon(self._move(group, members, space))
                self._take_in(task, node, may_move=False)

    def _shrink(self, task: TaskRow, group: Node) -> None:
        if not (members := self._members_of(group)):
            self._nodes.remove_soon(group.id)
            task.group = None
            self._tasks.save(task)
        elif group.box.contains(frame := frame_around(members)):
            self._nodes.put_soon(group.at(frame))

    def _task_of(self, node: Node) -> TaskRow | None:
        place = self._tasks.place_of(node.id) or self._tasks.at(node.settings.get("folder", ""))
        return place.task if place else None

    def _take_in(self, task: TaskRow, node: Node, *, may_move: bool) -> None:
        group = self._nodes.find(task.group)
        if not task.group:
            self._add_group(task, [each for each in self.nodes_of(task) if each.project == node.project], may_move)
        elif group and group.project == node.project:
            if may_move:
                self._add_member(group, node)
            else:
                self._grow(task, group)

    def _grow(self, task: TaskRow, group: Node) -> None:
        """Widen a group around those of its task's nodes that stand next to it, as far as there is room."""
        own = [each for each in self.nodes_of(task) if each.project == group.project]
        for node in own:
            wider = group.at(Box.around([group.box, frame_around([node])]))
            is_next_to_it = not (group.contains(node) or node.box.grown(GAP).avoids([group.box]))
            if is_next_to_it and wider.box.avoids(self._boxes_outside(wider, [*own, *self._members_of(group)])):
                self._nodes.put_soon(wider)
                self._grow(task, wider)
                return

    def _add_group(self, task: TaskRow, members: list[Node], may_move: bool) -> None:
        if len(self._nodes) >= MAX_NODES:
            return
        project = members[0].project
        group = self._nodes.draft(GROUP_KIND, project).at(frame_around(members))
        group = group.replace(title=task.title, settings={"task": task.id})
        others = self._boxes_outside(group, members)
        if members[1:] or not may_move:  # The user has arranged these among other nodes.
            if not group.box.avoids(others):
                return
        elif not group.box.grown(GAP / 2).avoids(others):
            group = self._move(group, members, space_in_view(group.box, others, self._viewports.of(project)))
        self._nodes.put_soon(group)
        task.group = group.id
        self._tasks.save(task)

    def _add_member(self, group: Node, node: Node) -> None:
        """Put a node beside the group's others. If the group has no room to grow where it is, it moves."""
        members = [each for each in self._members_of(group) if each.id != node.id]
        if group.box.contains(node.box) or not members:
            return
        others = self._boxes_outside(group, [*members, node])

        def grown(box: Box) -> Box:
            return Box.around([group.box, frame_around([node.at(box)])])

        def rank(box: Box) -> tuple[float, ...]:
            frame = grown(box)
            is_back = box.x < group.x or box.y < group.y
            return not frame.avoids(others), max(frame.width, frame.height * GROUP_ASPECT), is_back, box.y

        node = node.at(space_beside(node.box, [each.box for each in members], rank))
        group = group.at(grown(node.box))
        self._nodes.put_soon(self._move(group, [*members, node], space_near(group.box, others)))

    def _move(self, group: Node, members: list[Node], to: Box) -> Node:
        for member in members:
            self._nodes.put_soon(member.shifted(to.x - group.x, to.y - group.y))
        return group.at(to)

    def _members_of(self, group: Node) -> list[Node]:
        return list(filter(group.contains, self._nodes.of(group.project)))

    def _boxes_outside(self, group: Node, members: list[Node]) -> list[Box]:
        """Return the boxes that a group must stay clear of. A group around all of its members is not one of them."""
        own = {group.id, *(each.id for each in members)}
        others = (each for each in self._nodes.of(group.project) if each.id not in own)
        return [each.box for each in others if not each.contains(group)]
