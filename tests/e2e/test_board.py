"""The board: tasks by state, and what can be done with one from there."""

import shutil

import pytest
from playwright.sync_api import expect

from tests.e2e.axe import assert_accessible
from tests.e2e.driver import only_node
from tests.e2e.tasks import Task, Workspace
from tests.support.tasks import add_task, get_task

BOARD = "Control+Shift+B"


@pytest.fixture
def server(stopped_server):
    """Its own, since archived tasks stay on the board."""
    return stopped_server.start()


def titles_in(page, state):
    return page.get_by_role("main").get_by_role("region", name=state, exact=True).locator(".open")


def card_of(page, title):
    return page.locator(".task-card").filter(has_text=title)


def test_tasks_move_through_the_columns_and_the_keyboard_follows(server, open_page, repository, start_claude):
    server.api.post("/api/projects", json={"folder": str(repository.path), "name": "shop"}).raise_for_status()
    login, search = Task(server, repository, "Fix the login"), Task(server, repository, "Add search")
    add_task(server, repository.path, "Write docs", start="draft", project="home")
    for each in (login, search):
        each.agent.work()
    page = open_page(server)
    expect(page.get_by_role("navigation")).to_be_visible()
    page.keyboard.press(BOARD)
    expect(titles_in(page, "Running")).to_have_text(["Add search", "Fix the login"])
    expect(titles_in(page, "Draft")).to_be_focused()
    page.keyboard.press("ArrowRight")
    page.keyboard.press("ArrowDown")

    login.agent.ask("Bash", command="make deploy")
    expect(titles_in(page, "Needs you")).to_be_focused()
    expect(card_of(page, "Fix the login")).to_contain_text("Needs approval")
    search.agent.finish("It finds by name.")
    expect(titles_in(page, "Review")).to_have_text("Add search")
    expect(card_of(page, "Add search")).to_contain_text("+1 −1")
    expect(card_of(page, "Add search")).to_contain_text("It finds by name.")
    assert_accessible(page)
    page.keyboard.press("Enter")
    Workspace(page).shows(login)

    search.worktree.commit()
    repository.git("merge", "add-search")
    page.keyboard.press(BOARD)
    expect(titles_in(page, "Landed")).to_have_text("Add search")
    page.get_by_label("Project", exact=True).select_option(label="Home")
    expect(page.locator(".task-card .open")).to_have_text(["Write docs"])
    page.keyboard.press(BOARD)
    Workspace(page).shows(login)


def test_a_task_is_renamed_archived_and_restored_with_the_mouse(server, open_page, repository, start_claude):
    task = Task(server, repository, "Fix the login")
    task.agent.work()
    page = open_page(server)
    page.get_by_role("button", name="Board").click()
    card_of(page, "Fix the login").click(button="right")
    page.get_by_role("menuitem", name="Task details").click()
    page.get_by_label("Title").fill("Sign-in")
    page.keyboard.press("Enter")
    expect(page.locator(".task-card .open")).to_have_text("Sign-in")
    assert_accessible(page)
    page.keyboard.press("Escape")

    card_of(page, "Sign-in").get_by_role("button", name="Task menu").click()
    page.get_by_role("menuitem", name="Archive task").click()
    page.get_by_role("alertdialog").get_by_role("button", name="Archive").click()
    expect(page.locator(".task-card")).to_have_count(0)
    assert (task.worktree.path / "a.txt").exists()

    page.get_by_role("button", name="Archived 1").click()
    titles_in(page, "Archived").click()
    page.get_by_role("button", name="Restore").click()
    expect(page.locator(".list-row[data-row]")).to_be_attached()
    page.get_by_role("dialog").get_by_role("button", name="Open").click()
    expect(only_node(page).input).to_be_focused()
    expect(Workspace(page).title).to_contain_text("Sign-in")


def test_a_draft_that_cannot_start_says_why_and_can_be_deleted(server, open_page, repository, start_claude):
    draft = add_task(server, repository.path, "Write docs", start="draft")
    shutil.rmtree(repository.path)
    page = open_page(server)
    page.get_by_role("button", name="Board").click()
    titles_in(page, "Draft").click()
    page.get_by_role("button", name="Start", exact=True).click()
    expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text("does not exist")
    page.get_by_role("button", name="Close").click()
    assert get_task(server, draft)["prompt"] == "Write docs"

    card_of(page, "Write docs").get_by_role("button", name="Task menu").click()
    page.get_by_role("menuitem", name="Delete task").click()
    page.get_by_role("button", name="Delete task").click()
    expect(page.get_by_text("No tasks yet.")).to_be_visible()
