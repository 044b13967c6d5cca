"""The workspace: opening and leaving it, its panes and shells, and going from one to the next."""

import pytest
from playwright.sync_api import expect

from tests.e2e.axe import assert_accessible
from tests.e2e.driver import (
    Node,
    Program,
    add_note,
    box_of,
    centre_of,
    choose_in_menu,
    drag,
    frame_of,
    open_shell,
    row_of,
)
from tests.e2e.palette import open_palette, run_command
from tests.e2e.phone import size_of
from tests.e2e.tasks import Task, Workspace
from tests.support import worktrees
from tests.support.wait import wait_until

TOGGLE, SHELL = "Control+Shift+O", "Control+Shift+S"


@pytest.fixture
def task(server, repository, start_claude):
    return Task(server, repository, "Fix the login")


def open_task(page, task):
    page.get_by_role("region", name="Projects").get_by_role("button", name=task.title).click()
    workspace = Workspace(page)
    workspace.shows(task)
    return workspace


def wait_for_fit(server, page, session):
    """Waits until a terminal has as many cells as its pane holds at full size, and returns its grid."""
    body = Node(page, session).element.locator(".node-body")

    def fits():
        box = box_of(body)
        return size_of(server, session) == ((round(box["width"]) - 20) // 8, (round(box["height"]) - 16) // 18)

    wait_until(fits, explain=lambda: (size_of(server, session), box_of(body)))
    return size_of(server, session)


def write_a_comment(page):
    """Comments on the diff by keyboard, and opens the panel that sends the comment."""
    field = page.get_by_role("textbox", name="Comment", exact=True)
    page.keyboard.press("Control+Shift+D")
    expect(page.get_by_role("region", name="Changes", exact=True)).to_be_focused()
    expect(Workspace(page).diff).to_contain_text("edit for")
    page.keyboard.press("c")
    expect(field).to_be_focused()
    page.keyboard.type("Say more")
    page.keyboard.press("Control+Enter")
    expect(field).to_have_count(0)
    expect(page.get_by_role("button", name="Send to agent")).to_be_visible()
    page.keyboard.press("s")
    expect(page.get_by_role("button", name="Send 1 comment")).to_be_enabled()


@pytest.mark.journey
def test_one_key_leads_to_the_workspace_and_back_to_the_canvas_as_it_was(server, open_page, task):
    page = open_page(server)
    node, own_size = Node(page, task.agent.id), size_of(server, task.agent.id)
    node.focus()
    before = box_of(node.element)

    page.keyboard.press(TOGGLE)
    workspace = Workspace(page)
    workspace.shows(task)
    assert wait_for_fit(server, page, task.agent.id) != own_size
    assert box_of(node.rows.first)["height"] == 18
    assert box_of(node.element)["x"] + box_of(node.element)["width"] <= box_of(workspace.diff)["x"]
    assert_accessible(page)

    page.keyboard.press(TOGGLE)
    wait_until(lambda: size_of(server, task.agent.id) == own_size)
    expect(node.input).to_be_focused()
    assert box_of(node.element) == before
    assert task.agent.keys == b""


@pytest.mark.parametrize("how", ["key in the workspace", "key on the canvas", "palette on the canvas", "button"])
def test_a_new_shell_opens_in_the_agents_worktree_and_gets_what_is_typed_at_once(server, open_page, task, how):
    page = open_page(server)
    Node(page, task.agent.id).focus() if "canvas" in how else open_task(page, task)
    expect(page.locator(".checkout").first).to_be_attached()

    if how == "button":
        page.get_by_role("button", name="New shell here").click()
    else:
        run_command(page, "Start Shell") if "palette" in how else page.keyboard.press(SHELL)
    page.keyboard.type("cat a.txt\n")

    expect(page.locator(".xterm-rows", has_text="edit for Fix the login")).to_be_visible()
    assert task.agent.keys == b""


def test_the_layout_is_kept_for_each_checkout_and_over_a_reload(server, open_page, task, repository):
    other = Task(server, repository, "Add search")
    shell = open_shell(server, cwd=str(task.worktree.path))
    page = open_page(server)
    workspace = open_task(page, task)
    usual = box_of(workspace.pane("Changes"))["x"]
    assert box_of(workspace.pane("Shell"))["y"] > box_of(workspace.pane("Changes"))["y"]

    drag(page, centre_of(workspace.tab("Shell")), centre_of(workspace.pane("Claude Code")))
    expect(workspace.pane("Claude Code").get_by_role("tab")).to_have_count(2)
    x, y = centre_of(page.get_by_role("separator", name="Resize the panes"))
    drag(page, (x, y), (x + 150, y))
    wait_for_fit(server, page, shell)
    moved = box_of(workspace.pane("Changes"))["x"]
    assert moved == pytest.approx(usual + 150, abs=2)

    open_task(page, other)
    assert box_of(workspace.pane("Changes"))["x"] == usual
    open_task(page, task)
    page.reload()
    expect(workspace.pane("Claude Code").get_by_role("tab")).to_have_count(2)
    assert box_of(workspace.pane("Changes"))["x"] == pytest.approx(moved, abs=1)


def test_the_keyboard_alone_goes_through_the_tabs_and_reviews_the_changes(server, open_page, task):
    shell = open_shell(server, cwd=str(task.worktree.path))
    task.agent.work().finish()
    task.agent.show_box()
    page = open_page(server)
    Node(page, task.agent.id).focus()
    workspace, changes = Workspace(page), page.get_by_role("region", name="Changes", exact=True)

    write_a_comment(page)
    page.keyboard.press("Control+Enter")
    assert "Say more" in wait_until(lambda: task.agent.prompts, explain=workspace.diff.inner_text)[0]
    expect(changes).to_be_focused()

    page.keyboard.press("Control+Shift+BracketRight")
    expect(Node(page, shell).input).to_be_focused()
    _, rows = wait_for_fit(server, page, shell)
    page.keyboard.press("Control+Shift+X")
    wait_until(lambda: size_of(server, shell)[1] > 2 * rows)
    page.keyboard.press("Control+Shift+BracketRight")
    expect(Node(page, task.agent.id).input).to_be_focused()
    expect(workspace.diff).to_have_count(0)
    page.keyboard.press("Control+Shift+X")
    expect(workspace.diff).to_be_visible()
    assert all(node["kind"] != "diff" for node in server.nodes().values())


def test_the_diff_compares_with_the_base_at_first_and_with_head_on_request(server, open_page, task):
    task.worktree.commit()
    workspace = open_task(open_page(server), task)
    workspace.diff.get_by_role("button", name="HEAD").click()
    expect(workspace.diff).to_contain_text("Nothing uncommitted")
    workspace.diff.get_by_role("button", name="main").click()
    expect(workspace.diff).to_contain_text("edit for")


def test_next_that_needs_you_goes_from_workspace_to_workspace_with_the_sidebar_hidden(
    server, open_page, task, repository
):
    asking, finished = Task(server, repository, "Add search"), Task(server, repository, "Write docs")
    page = open_page(server)
    workspace = open_task(page, task)
    page.keyboard.press("Control+Shift+H")
    expect(page.get_by_role("navigation", name="Sessions")).to_have_count(0)
    fitted = wait_for_fit(server, page, task.agent.id)
    asking.agent.work().ask("Bash", command="make deploy")
    finished.agent.work().finish()
    expect(page.get_by_role("button", name="Needs you 2")).to_be_visible()
    assert_accessible(page)

    page.keyboard.press("Control+Shift+Space")
    workspace.shows(asking)
    page.get_by_role("button", name="Needs you 2").click()
    workspace.shows(finished)

    wait_for_fit(server, page, finished.agent.id)
    assert size_of(server, task.agent.id) == fitted
    page.reload()
    workspace.shows(finished)
    expect(page.get_by_role("navigation", name="Sessions")).to_have_count(0)
    page.keyboard.press("Control+Shift+E")
    expect(page.get_by_role("region", name="Projects").get_by_role("button", name="Write docs")).to_be_focused()


def test_going_back_from_another_projects_workspace_shows_the_first_canvas_unmoved(server, open_page, repository):
    server.api.post("/api/projects", json={"folder": str(repository.path)}).raise_for_status()
    here, note = open_shell(server, title="here"), add_note(server, "plan", x=4000, y=0)
    away = open_shell(server, title="away", cwd=str(repository.path))
    page = open_page(server)
    row_of(page, "here").click()
    expect(Node(page, here).input).to_be_focused()
    before = box_of(frame_of(page, note))

    page.keyboard.press(TOGGLE)
    expect(Workspace(page).tabs).to_have_text(["here"])
    row_of(page, "away").click()
    expect(Workspace(page).tabs).to_have_text(["away", "Changes"])
    page.get_by_role("button", name="Canvas", exact=True).click()
    wait_until(lambda: box_of(frame_of(page, note)) == before)

    page.keyboard.press(TOGGLE)
    expect(Node(page, away).input).to_be_focused()
    run_command(page, "plan")
    expect(frame_of(page, note)).to_be_in_viewport()


def test_a_shell_that_leaves_the_checkout_keeps_its_tab_and_closing_it_sends_no_key_astray(server, open_page, task):
    shell = open_shell(server, cwd=str(task.worktree.path))
    page = open_page(server)
    workspace = open_task(page, task)
    workspace.tab("Shell").click()
    expect(Node(page, shell).input).to_be_focused()
    page.keyboard.type("cd /\n")
    wait_until(lambda: server.session(shell)["folder"] == "/")
    page.keyboard.type("echo still $PWD\n")
    Node(page, shell).shows("still /")

    run_command(page, "Close")
    expect(workspace.tabs).to_have_text(["Claude Code", "Changes"])
    expect(workspace.tab("Claude Code")).to_be_focused()
    page.keyboard.press("Enter")
    workspace.shows(task)
    assert task.agent.keys == b""


def test_a_parked_or_closed_agent_comes_back_at_the_size_of_its_pane(server, open_page, task):
    task.agent.work().finish()
    page = open_page(server)
    workspace = open_task(page, task)
    fitted = wait_for_fit(server, page, task.agent.id)

    run_command(page, "Park")
    page.get_by_role("button", name="Resume").click()
    assert "--resume" in task.agent.next_argv()
    wait_until(lambda: size_of(server, task.agent.id) == fitted)

    server.api.post("/api/canvas/close", json={"ids": [task.agent.id]}).raise_for_status()
    expect(workspace.tabs).to_have_text(["Changes"])
    page.get_by_role("button", name="Resume").click()
    expect(workspace.tabs).to_have_text(["Claude Code", "Changes"])
    wait_for_fit(server, page, task.agent.id)


def test_comments_go_to_the_agent_that_the_user_was_last_with(server, open_page, task, start_claude):
    newer = start_claude("Newer", cwd=str(task.worktree.path))
    page = open_page(server)
    workspace = open_task(page, task)
    workspace.tab("Newer").click()
    expect(Node(page, newer.id).input).to_be_focused()
    write_a_comment(page)
    expect(workspace.diff.get_by_role("combobox")).to_have_value(newer.id)


def test_the_rest_of_what_is_typed_for_a_shell_that_is_closed_elsewhere_reaches_no_agent(server, open_page, task):
    shell = open_shell(server, cwd=str(task.worktree.path))
    page = open_page(server)
    workspace = open_task(page, task)
    workspace.tab("Shell").click()
    expect(Node(page, shell).input).to_be_focused()
    page.keyboard.type("ma")
    server.api.delete(f"/api/sessions/{shell}").raise_for_status()
    expect(workspace.tabs).to_have_count(2)

    page.keyboard.type("ke\nrm [p]\n", delay=40)

    workspace.tab("Claude Code").click()
    workspace.shows(task)
    page.keyboard.type("#")
    assert wait_until(lambda: task.agent.keys) == b"#"


def test_the_diff_keeps_its_place_and_a_terminal_the_keyboard_as_the_panes_change(server, open_page, task):
    task.worktree.write({"long.txt": "line\n" * 300})
    page = open_page(server)
    workspace, changes = open_task(page, task), page.get_by_role("region", name="Changes", exact=True)
    wait_until(lambda: changes.evaluate("column => (column.scrollTop = 2000, column.scrollTop)") == 2000)
    expect(changes.locator(".cm-line").first).to_be_attached()

    page.keyboard.press(SHELL)
    expect(shell := workspace.pane("Shell").get_by_role("textbox", name="Terminal input").last).to_be_focused()
    wait_until(lambda: changes.evaluate("column => column.scrollTop") == pytest.approx(2000, abs=100))

    drag(page, centre_of(workspace.tab("Shell")), centre_of(workspace.pane("Claude Code")))
    expect(workspace.pane("Claude Code").get_by_role("tab")).to_have_count(2)
    expect(shell).to_be_focused()
    page.reload()
    expect(shell).to_be_focused()
    page.keyboard.press("Control+Shift+Y")
    expect(workspace.tab("Shell")).to_be_focused()


def test_show_changes_follows_a_shell_into_a_checkout(server, open_page, task):
    shell = open_shell(server, title="roaming")
    page = open_page(server)
    row_of(page, "roaming").click()
    expect(Node(page, shell).input).to_be_focused()
    page.keyboard.press(TOGGLE)
    expect(Workspace(page).tabs).to_have_text(["roaming"])
    server.type(shell, f"cd {task.worktree.path}\r")
    page.get_by_role("button", name="Session menu").click()
    page.get_by_role("menuitem", name="Show changes").click()
    expect(Workspace(page).diff).to_contain_text("edit for")


def test_a_workspace_outlives_its_project(server, open_page, repository, start_claude):
    project = server.api.post("/api/projects", json={"folder": str(repository.path), "name": "shop"}).json()["id"]
    page = open_page(server)
    workspace = open_task(page, Task(server, repository, "Fix the login"))
    server.api.delete(f"/api/projects/{project}").raise_for_status()
    expect(workspace.title).to_contain_text("Home")
    page.keyboard.press(SHELL)
    expect(workspace.tab("Shell")).to_be_visible()


def test_the_window_in_which_the_user_types_sets_a_terminals_size(server, open_page, task):
    large, small = open_page(server), open_page(server, viewport={"width": 1000, "height": 600})
    for page in (large, small):
        workspace = open_task(page, task)
        wait_for_fit(server, page, task.agent.id)
    expect(Node(large, task.agent.id).element).to_contain_text("Fitted to another screen")
    large.keyboard.press("Control+Shift+D")
    Workspace(large).tab("Claude Code").click()
    wait_for_fit(server, large, task.agent.id)
    expect(workspace.pane("Claude Code")).to_contain_text("Fitted to another screen")


def test_a_fork_takes_a_worktree_with_the_edits_and_becomes_another_attempt(server, open_page, task):
    task.agent.work().finish()
    page = open_page(server)
    choose_in_menu(Node(page, task.agent.id), "Fork into a worktree")
    expect(page.get_by_role("region", name="(fork)").get_by_role("textbox", name="Terminal input")).to_be_focused()
    page.keyboard.press(TOGGLE)

    workspace, attempts = Workspace(page), page.get_by_role("group", name="Attempts").get_by_role("button")
    expect(workspace.tab("(fork)")).to_be_visible()
    expect(workspace.diff).to_contain_text("edit for")
    expect(attempts.nth(1)).to_have_attribute("aria-pressed", "true")
    assert_accessible(page)
    attempts.first.click()
    workspace.shows(task)


def test_a_workspace_that_was_left_is_current_on_return_and_marks_nothing_as_seen(server, open_page, task, repository):
    other = Task(server, repository, "Add search")
    page = open_page(server)
    open_task(page, task)
    workspace = open_task(page, other)
    task.agent.work().finish()
    task.agent.print("said meanwhile")
    task.worktree.write({"b.txt": "written meanwhile\n"})
    expect(page.locator(".inbox-card")).to_contain_text(task.title)
    write_a_comment(page)
    assert task.agent.session["status"]["unread"]

    open_task(page, task)
    Node(page, task.agent.id).shows("said meanwhile")
    expect(workspace.diff).to_contain_text("written meanwhile")
    expect(workspace.diff).not_to_contain_text("Say more")
    wait_until(lambda: not task.agent.session["status"]["unread"])


def test_an_agent_that_was_left_for_a_workspace_with_no_terminal_is_not_watched(server, open_page, task, repository):
    other = Task(server, repository, "Add search")
    server.api.delete(f"/api/sessions/{other.agent.id}").raise_for_status()
    page = open_page(server)
    workspace = open_task(page, task)
    # This click moves no focus, like one on an attempt's button.
    page.get_by_role("region", name="Projects").get_by_role("button", name=other.title).dispatch_event("click")
    expect(workspace.diff).to_contain_text("edit for Add search")

    task.agent.work().finish()

    expect(page.locator(".inbox-card")).to_contain_text(task.title)
    page.keyboard.press(SHELL)
    expect(workspace.tab("Shell")).to_be_visible()
    assert task.agent.session["status"]["unread"]


def test_a_busy_terminal_in_a_workspace_that_was_left_stops_streaming_until_it_is_shown(server, tabs, task, repository):
    other, program = Task(server, repository, "Add search"), Program(server, cwd=str(task.worktree.path))
    page, sent = tabs.blank(), []
    page.on("websocket", lambda socket: socket.on("framesent", lambda frame: sent.append(str(frame))))
    page.goto(server.sign_in_link())
    open_task(page, task)
    node = program.shown_in(page)
    open_task(page, other)
    sent.clear()

    program.print("a line of the build's log\r\n" * 2000)
    wait_until(lambda: page.title() and any('"detach"' in frame for frame in sent))
    program.print("built meanwhile")

    open_task(page, task)
    node.shows("built meanwhile")


def test_a_double_click_closes_one_tab(server, open_page, task):
    shells = [open_shell(server, cwd=str(task.worktree.path)) for _ in range(2)]
    page = open_page(server)
    workspace = open_task(page, task)
    button = centre_of(workspace.pane("Shell").get_by_role("button", name="Close session"))
    page.mouse.click(*button)
    expect(workspace.tabs).to_have_count(3)
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)

    (left,) = set(shells) & set(server.nodes())
    workspace.tab("Shell").click()
    page.keyboard.type("echo still $((1 + 1))\n")
    Node(page, left).shows("still 2")


def test_a_long_follow_up_leaves_room_for_its_buttons(server, open_page, task):
    page = open_page(server)
    open_task(page, task)
    task.agent.work()
    run_command(page, "Queue a follow-up")
    page.get_by_label("What to do next").fill("Add tests for the whole login flow. " * 4)
    page.keyboard.press("Control+Enter")
    expect(strip := page.get_by_role("region", name="Follow-ups")).to_be_visible()
    task.agent.report("state=error")
    for name in ("Send now", "Drop"):
        expect(strip.get_by_role("button", name=name)).to_be_in_viewport(ratio=1)


def test_the_palette_leads_to_a_task_whose_diff_goes_with_its_worktree(server, open_page, task, repository):
    page = open_page(server)
    expect(row_of(page, task.title)).to_be_visible()
    expect(open_palette(page, task.title).get_by_role("option", selected=True)).to_contain_text("Go to task")
    page.keyboard.press("Enter")
    (workspace := Workspace(page)).shows(task)

    server.api.delete(f"/api/sessions/{task.agent.id}").raise_for_status()
    worktrees.remove(server, worktrees.losses(server, repository, task.worktree)).raise_for_status()

    expect(workspace.diff).to_contain_text("does not exist")
    expect(workspace.diff).not_to_contain_text("edit for")


def test_an_agent_in_a_short_pane_keeps_enough_rows_for_its_dialogs(server, open_page, task):
    page = open_page(server, viewport={"width": 1366, "height": 380})
    open_task(page, task)
    wait_until(lambda: size_of(server, task.agent.id)[1] == 20)
    expect(Node(page, task.agent.id).rows.nth(19)).to_be_in_viewport(ratio=0.9)
