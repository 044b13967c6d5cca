"""Git in the page: a node's branch and changes, shared checkouts, and worktrees."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.e2e.axe import assert_accessible
from tests.e2e.driver import PHONE, Node, open_composer, open_shell, zoom_to
from tests.e2e.palette import run_command
from tests.support.fake_claude import FakeClaude
from tests.support.git import Repository


def test_a_node_shows_its_branch_and_changes_as_they_happen(server, open_page, repository):
    page = open_page(server)
    node = Node(page, open_shell(server, cols=100))
    checkout = node.element.locator(".checkout")
    node.run(f"cd {repository.path}")
    expect(checkout).to_have_accessible_description("On main, no changes")
    repository.git("switch", "--create", "fix")
    repository.commit()
    node.run("echo one > a.txt; seq 3 > new")
    expect(checkout).to_have_accessible_description("On fix, 2 files changed, +4 −1, 1 commit ahead of main")
    expect(checkout.get_by_text("+4")).to_be_in_viewport()
    assert_accessible(page)
    page.reload()
    zoom_to(page, 25)
    expect(node.element.locator(".card")).to_contain_text("fix")
    assert_accessible(page)


@pytest.mark.journey
def test_a_second_agent_is_warned_and_can_take_a_worktree(server, open_page, start_claude, repository):
    project = server.api.post("/api/projects", json={"folder": str(repository.path)}).json()["id"]
    first = start_claude("Login", cwd=str(repository.path))
    page = open_page(server)
    page.locator(".project", has_text=repository.path.name).click()
    dialog = open_composer(page, "Shell")
    expect(dialog.get_by_label("Folder")).to_have_value(str(repository.path))
    dialog.get_by_role("button", name="Only Claude Code").click()
    expect(dialog).to_contain_text("This checkout is in use by “Login”")
    dialog.get_by_label("Prompt").fill("Fix the tests")
    dialog.get_by_role("button", name="Use a worktree").click()
    branch = dialog.get_by_label("Named")
    branch.fill("main")
    expect(branch).to_have_accessible_description("There is a branch main already.")
    assert_accessible(page)
    branch.clear()
    dialog.get_by_text("Set-up:").click()
    expect(dialog.get_by_role("checkbox", name="dev.key")).not_to_be_checked()
    dialog.get_by_label("Set-up command").fill("cat .env; false")
    page.keyboard.press("Enter")

    second = page.get_by_role("region", name="Claude Code")
    expect(second).to_contain_text("PORT=1")
    expect(second).to_contain_text("Enter starts Claude Code anyway")
    expect(second.get_by_title("On fix-tests in the worktree")).to_be_visible()
    expect(second.get_by_role("textbox", name="Terminal input")).to_be_focused()
    page.keyboard.press("Enter")
    agent = FakeClaude(server, second.get_attribute("data-session-id"))
    assert (agent.argv[-1], agent.session["project"]) == ("Fix the tests", project)

    warnings = page.get_by_text("Shares its checkout")
    expect(warnings).to_have_count(0)
    start_claude("Search", cwd=str(repository.path))
    expect(warnings).to_have_count(2)
    expect(Node(page, first.id).element).to_contain_text("Shares its checkout with “Search”")
    Node(page, first.id).element.get_by_role("button", name="Dismiss the warning").press("Enter")
    expect(warnings).to_have_count(0)
    start_claude("Docs", cwd=str(repository.path))
    expect(warnings).to_have_count(3)


def open_worktrees(page):
    expect(page.get_by_role("main")).to_be_visible()
    run_command(page, "Worktrees…")
    return page.get_by_role("dialog")


def test_a_worktree_is_reused_and_then_removed_after_showing_what_would_be_lost(server, open_page, repository):
    body = {"agent": "shell", "cwd": str(repository.path), "worktree": {"branch": "spike"}}
    session = server.api.post("/api/worktrees", json=body).raise_for_status().json()
    worktree = Repository(session["cwd"])
    worktree.commit({"idea": ""}, "Try an idea")
    worktree.write({"a.txt": "edited\n"})
    server.clear_canvas()
    page = open_page(server)
    dialog = open_worktrees(page)
    dialog.get_by_role("button", name="New session in spike").click()
    expect(dialog.get_by_role("checkbox", name="Shell")).to_be_checked()
    page.keyboard.press("Enter")
    page.get_by_title("On spike in the worktree").click()
    expect(page.locator(".diff")).to_contain_text("edited")

    expect(open_worktrees(page).get_by_role("button", name="Shell")).to_be_visible()
    assert_accessible(page)
    dialog.get_by_role("button", name="Remove spike").click()
    remove = dialog.get_by_role("button", name="Remove and lose this work")
    expect(dialog).to_contain_text("It is in use by “Shell”")
    expect(remove).to_be_disabled()
    server.clear_canvas()
    page.keyboard.press("Escape")
    dialog.get_by_role("button", name="Remove spike").click()
    expect(dialog.get_by_role("list", name="1 uncommitted edit")).to_have_text("a.txt")
    expect(dialog.get_by_role("list", name="1 unmerged commit")).to_contain_text("Try an idea")
    page.set_viewport_size(PHONE)
    assert_accessible(page)

    worktree.write({"late": ""})
    remove.click()
    expect(dialog.get_by_role("alert")).to_contain_text("nothing was removed")
    expect(dialog.get_by_role("list", name="1 untracked file")).to_have_text("late")
    remove.click()
    expect(dialog.get_by_role("heading", name="Worktrees")).to_be_visible()
    assert not Path(session["cwd"]).exists()
    assert repository.git("log", "-1", "--format=%s", "spike") == "Try an idea"
