"""Sessions in the page: status badges, renaming, closing and restarting."""

import pytest
from playwright.sync_api import expect

from tests.e2e.driver import Node, open_shell
from tests.support.wait import wait_until


def session_ids(server):
    return [session["id"] for session in server.api.get("/api/sessions").json()["sessions"]]


def test_a_hook_changes_the_badge_in_two_tabs(server, open_page):
    session = open_shell(server)
    nodes = [Node(open_page(server), session) for _ in range(2)]
    for state, word in [("working", "Working"), ("blocked", "Needs approval"), ("done", "Done")]:
        server.hook(session, {"state": state})
        for node in nodes:
            expect(node.element).to_have_attribute("data-state", state)
            expect(node.element.locator(".badge")).to_have_text(f"{word}now")


def test_a_blocked_session_shows_its_request_and_the_source_of_its_status(server, program, node):
    question = "Delete <b>everything</b>?"
    server.hook(program.id, {"state": "blocked", "message": question})
    expect(node.element).to_contain_text(question)
    node.element.get_by_text("Needs approval").click()
    expect(node.page.get_by_role("dialog", name="Status")).to_contain_text("From a hook")


def test_sessions_that_need_you_are_on_top_until_they_are_seen(server, open_page):
    sessions = {title: open_shell(server, title=title) for title in ("quiet", "finished", "asking")}
    server.hook(sessions["finished"], {"state": "working"})
    server.hook(sessions["finished"], {"state": "done"})
    server.hook(sessions["asking"], {"state": "blocked"})
    titles = open_page(server).locator(".inbox-card .title")
    expect(titles).to_have_text(["finished", "asking"])

    titles.get_by_text("finished").click()
    titles.page.mouse.move(800, 500)

    expect(titles).to_have_text(["asking"])
    assert not server.api.get(f"/api/sessions/{sessions['finished']}").json()["status"]["unread"]


def test_renaming_saves_on_enter_and_not_on_escape(server, program, node):
    title, keyboard = node.element.get_by_role("heading"), node.page.keyboard
    field = node.element.get_by_role("textbox", name="Title")
    title.dblclick()
    expect(field).to_be_focused()
    keyboard.type("release notes\n")
    expect(title).to_have_text("release notes")

    node.element.get_by_role("button", name="Session menu").click()
    node.page.get_by_role("menuitem", name="Rename").click()
    expect(field).to_be_focused()
    keyboard.type("a mistake")
    keyboard.press("Escape")

    expect(node.input).to_be_focused()
    assert program.input_from(node) == b""
    assert server.api.get(f"/api/sessions/{program.id}").json()["title"] == "release notes"


def test_a_shell_at_its_prompt_closes_at_once(server, open_page):
    node = Node(open_page(server), open_shell(server))
    node.run("echo $((6 * 7))")
    node.shows_line("42")
    node.element.get_by_role("button", name="Close session").click()
    expect(node.element).to_have_count(0)
    assert session_ids(server) == []


def test_a_busy_session_asks_before_it_closes(server, open_page):
    session = open_shell(server)
    node = Node(open_page(server), session)
    node.run("sleep 600")
    wait_until(lambda: server.api.get(f"/api/sessions/{session}/activity").json()["busy"])
    close, dialog = node.element.get_by_role("button", name="Close session"), node.page.get_by_role("alertdialog")

    close.click()
    dialog.get_by_role("button", name="Keep it").click()
    expect(dialog).to_have_count(0)
    expect(close).to_be_focused()
    assert session_ids(server) == [session]

    close.click()
    dialog.get_by_role("button", name="Close session").click()
    expect(node.element).to_have_count(0)


@pytest.mark.journey
def test_an_exited_session_keeps_its_screen_and_can_be_restarted(server, open_page):
    node = Node(open_page(server), open_shell(server))
    node.run(r"printf '\033[?1000h'; echo $((6 * 7)); exit 3")
    expect(node.element).to_have_attribute("data-state", "exited")
    node.page.reload()
    node.shows_line("42")
    expect(node.element).to_contain_text("Exit code 3")
    node.run("")
    expect(node.page.get_by_role("alert")).to_contain_text("has exited")

    node.element.get_by_role("button", name="Restart").click()

    expect(node.element).not_to_have_attribute("data-state", "exited")
    node.run("echo $((7 * 8))")
    node.shows("56")
    expect(node.element.locator(".enable-mouse-events")).to_have_count(0)


def test_the_keyboard_can_leave_a_terminal_and_enter_another(server, node):
    other = Node(node.page, open_shell(server))
    expect(other.element).to_be_attached()
    for key in ("Control+Shift+E", "Tab", "Enter"):
        node.page.keyboard.press(key)
    expect(other.input).to_be_focused()
