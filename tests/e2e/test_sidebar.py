"""The sidebar's list: the pinned inbox, projects that collapse, rows grouped by task, and their menus."""

from playwright.sync_api import expect

from tests.e2e.axe import assert_accessible
from tests.e2e.driver import Node, box_of, centre_of, open_shell
from tests.e2e.tasks import Task


def rows_in(page, project):
    return page.get_by_role("region", name="Projects").get_by_role("region", name=project).locator(".session-row")


def test_30_sessions_in_5_projects_leave_the_inbox_in_view(stopped_server, open_page):
    server = stopped_server.start()
    server.configure('[agents.idle]\ncommand = "cat"\n')
    for name in "abcde":
        (folder := server.home / name).mkdir()
        server.api.post("/api/projects", json={"folder": str(folder), "name": f"project {name}"}).raise_for_status()
        last = [server.open("idle", cwd=str(folder), title=f"{name}{number}")["id"] for number in range(6)][-1]
    server.hook(last, {"state": "blocked", "message": "make deploy"})
    page = open_page(server, viewport={"width": 1366, "height": 650})
    inbox, row = page.get_by_role("region", name="Needs you"), rows_in(page, "project e").last

    row.scroll_into_view_if_needed()
    expect(row).to_have_text("e5Needs approval")
    expect(inbox.get_by_role("button", name="e5")).to_be_in_viewport(ratio=1)
    assert_accessible(page)

    for name in "abcd":
        page.get_by_role("button", name=f"Collapse project {name}").click()
    page.reload()
    expect(page.locator(".list-row")).to_have_count(6)
    expect(row).to_be_in_viewport(ratio=1)
    page.get_by_role("button", name="Expand project a").press("Enter")
    expect(rows_in(page, "project a")).to_have_count(6)


def test_a_tasks_sessions_are_listed_under_it(server, open_page, repository, start_claude):
    task = Task(server, repository, "Fix the login")
    open_shell(server, title="plain")
    open_shell(server, title="tests", cwd=str(task.worktree.path))
    rows = rows_in(open_page(server), "Home")
    expect(rows.locator(".title")).to_have_text(["Fix the login", "tests", "plain"])
    assert [box_of(each.locator(".title"))["x"] > box_of(rows.first.locator(".title"))["x"] for each in rows.all()] == [
        False,
        True,
        False,
    ]


def test_a_row_stays_under_the_pointer_when_the_inbox_grows(server, open_page, start_claude):
    open_shell(server, title="aimed at")
    claude = start_claude("asking")
    page = open_page(server)
    row = rows_in(page, "Home").first
    page.clock.install()
    page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 1)
    page.mouse.move(*(point := centre_of(row)))

    claude.work().ask("Bash", command="make deploy")

    expect(page.get_by_role("heading", name="Needs you")).to_have_text("Needs you 1")
    assert centre_of(row) == point
    page.mouse.move(800, 500)
    expect(page.get_by_role("button", name="Allow", exact=True)).to_be_in_viewport()


def test_a_rows_menu_opens_by_mouse_and_by_keyboard_with_close_last(server, open_page):
    first, second = open_shell(server, title="first"), open_shell(server, title="second")
    page = open_page(server)
    rows, items = rows_in(page, "Home"), page.get_by_role("menuitem")

    rows.last.click(button="right")
    expect(items.first).to_contain_text("Open workspace")
    expect(items.last).to_have_text("Close")
    assert_accessible(page)
    items.last.click()
    expect(Node(page, second).element).to_have_count(0)

    page.keyboard.press("Control+Shift+E")
    page.keyboard.press("ContextMenu")
    page.get_by_role("menuitem", name="Rename").press("Enter")
    expect(page.get_by_role("textbox", name="Title")).to_be_focused()
    page.keyboard.type("renamed\n")
    expect(rows).to_contain_text("renamed")
    expect(Node(page, first).input).to_be_focused()
