"""The page stays current, and its controls work, when a request stalls or the browser's clock changes."""

import pytest
from playwright.sync_api import expect

from tests.e2e.driver import HeldRequests, Node, Program, add_note, choose_in_menu, open_settings, open_shell
from tests.e2e.palette import open_palette, run_command
from tests.support.fake_cli import FakeCli, claude_models
from tests.support.git import Repository
from tests.support.wait import wait_until


@pytest.mark.parametrize(
    ("command", "path", "text"),
    [("Worktrees…", "worktrees", "There are none yet."), ("Reopen closed…", "canvas/closed", "A closed note")],
)
def test_a_dialog_that_is_opened_again_does_not_wait_for_its_stalled_request(server, open_page, command, path, text):
    open_shell(server)
    server.api.post("/api/canvas/close", json={"ids": [add_note(server, "A closed note")]}).raise_for_status()
    page, stalled = open_page(server), []
    expect(page.locator(".session-row")).to_be_visible()
    page.route(f"**/api/{path}*", lambda route: route.continue_() if stalled else stalled.append(route))

    with page.expect_request(f"**/api/{path}*"):
        run_command(page, command)
    page.keyboard.press("Escape")
    expect(page.get_by_role("dialog")).to_have_count(0)
    run_command(page, command)

    expect(page.get_by_role("dialog").get_by_text(text, exact=True)).to_be_visible()
    stalled[0].abort()


def test_the_list_of_agents_reloads_after_the_clock_is_set_back(server, open_page):
    page = open_page(server)
    expect(open_settings(page).get_by_text("Shell", exact=True).first).to_be_visible()
    page.keyboard.press("Escape")
    page.evaluate("() => { const now = Date.now; Date.now = () => now() - 600_000 }")

    server.api.put("/api/config/agents/mine", json={"command": "cat", "label": "Mine"}).raise_for_status()
    page.get_by_role("button", name="New task or session").first.click()

    expect(page.get_by_role("checkbox", name="Mine")).to_be_visible()


def test_an_open_menu_gains_what_the_checkout_allows_once_that_is_known(server, tabs, tmp_path):
    session = open_shell(server, cwd=str(Repository.create(tmp_path / "repo", {"a": "a"}).path))
    page = tabs.blank()
    held = HeldRequests(page, "**/api/checkouts")
    page.goto(server.sign_in_link())
    Node(page, session).element.get_by_role("button", name="Session menu").click()
    expect(page.get_by_role("menuitem", name="Rename")).to_be_visible()
    expect(page.get_by_role("menuitem", name="Show changes")).to_have_count(0)

    held.release()

    expect(page.get_by_role("menuitem", name="Show changes")).to_be_visible()


def test_sign_in_works_while_the_account_is_still_being_made_active(server, open_page):
    FakeCli(server, models=claude_models("opus", signed_in=False))
    server.api.post("/api/accounts", json={"agent": "claude", "label": "Work"}).raise_for_status()
    page = open_page(server)
    work = open_settings(page, "Accounts").get_by_role("listitem", name="Work")
    held = HeldRequests(page, "**/api/agents/claude/account*")

    work.get_by_role("radio").click()
    work.get_by_role("button", name="Sign in").click()
    held.release()

    expect(page.get_by_role("region", name="Sign in to Claude Code (Work)")).to_be_visible()


def test_two_boxes_that_are_cleared_on_a_slow_link_are_both_saved(stopped_server, open_page):
    server = stopped_server.start()
    page = open_page(server)
    boxes = open_settings(page, "Alerts").locator(".alert-kinds").get_by_role("checkbox")
    before = server.api.get("/api/alerts").json()["kinds"]
    held = HeldRequests(page, "**/api/alerts/kinds")

    boxes.nth(0).click()
    boxes.nth(1).click()
    held.release()

    expect(boxes.nth(1)).not_to_be_checked()
    expect(boxes.nth(0)).not_to_be_checked()
    assert len(server.api.get("/api/alerts").json()["kinds"]) == len(before) - 2


def test_before_the_agents_are_known_shift_enter_submits_nothing_and_an_open_palette_gains_them(server, tabs):
    server.install("claude", "#!/bin/sh\nPS1='$ ' exec /bin/sh\n")
    agent, page = Program(server, agent="claude"), tabs.blank()
    held = HeldRequests(page, "**/api/agents?*")
    page.goto(server.sign_in_link())
    node = agent.shown_in(page)
    node.focus()
    page.keyboard.press("Shift+Enter")
    assert agent.input_from(node) == b""
    palette = open_palette(page, "Start Shell")

    held.release()

    expect(palette.get_by_role("option", selected=True)).to_contain_text("Start Shell")


def test_resume_works_before_the_reply_to_park_has_come(server, open_page, start_claude):
    claude = start_claude("parked").work().finish("Done.")
    node, replies = Node(open_page(server), claude.id), []
    node.page.route("**/park", lambda route: replies.append((route, route.fetch())))
    choose_in_menu(node, "Park")

    node.element.get_by_role("button", name="Resume").click()
    route, reply = wait_until(lambda: node.page.title() and replies)[0]
    route.fulfill(response=reply)

    assert "--resume" in claude.next_argv()
