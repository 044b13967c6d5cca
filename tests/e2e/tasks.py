"""Starts tasks for the browser tests, and finds the parts of a workspace."""

from playwright.sync_api import expect

from tests.e2e.driver import Node
from tests.support.claude_driver import Claude
from tests.support.git import Repository
from tests.support.tasks import add_task


class Task:
    """A task whose only agent is a fake Claude Code at its prompt, with one edit in its worktree."""

    def __init__(self, server, repository, prompt, **options):
        self.title, self.added = prompt, add_task(server, repository.path, prompt, **options)
        (attempt,) = self.added["attempts"]
        self.agent = Claude(server, session=server.session(attempt["session"]))
        self.agent.print(f"working on {prompt}")
        self.worktree = Repository(attempt["folder"])
        self.worktree.write({"a.txt": f"edit for {prompt}\n"})


class Workspace:
    def __init__(self, page):
        self.page = page
        self.title = page.get_by_role("main").get_by_role("heading", level=1)
        self.tabs = page.get_by_role("tab")
        self.diff = page.locator(".diff")

    def tab(self, name):
        return self.page.get_by_role("tab", name=name)

    def pane(self, name):
        return self.page.locator(".pane").filter(has=self.tab(name))

    def shows(self, task):
        """Waits until it shows a task's diff and its agent, which has the keyboard."""
        expect(self.title).to_contain_text(task.title)
        expect(self.diff).to_contain_text(f"edit for {task.title}")
        node = Node(self.page, task.agent.id)
        node.shows(f"working on {task.title}")
        expect(node.input).to_be_focused()
        return node
