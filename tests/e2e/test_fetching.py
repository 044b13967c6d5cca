"""The page's fetched data stays current when a request stalls or the browser's clock changes."""

import pytest
from playwright.sync_api import expect

from tests.e2e.driver import add_note, open_settings, open_shell
from tests.e2e.palette import run_command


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
    page.get_by_role("button", name="New session").first.click()

    expect(page.get_by_role("radio", name="Mine")).to_be_visible()
