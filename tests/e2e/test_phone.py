from playwright.sync_api import expect

from tests.e2e.driver import PHONE, Program, box_of, open_shell
from tests.support.wait import wait_until


def test_a_phone_lists_by_urgency_and_scales_one_terminal_without_resizing_it(server, open_page):
    open_shell(server, title="quiet")
    program = Program(server, title="asking", cols=120, rows=30)
    server.hook(program.id, {"state": "blocked", "message": "Run the migration?"})
    page = open_page(server)
    page.set_viewport_size(PHONE)
    expect(page.locator(".react-flow")).to_have_count(0)
    rows = page.locator("[data-session-id]")
    expect(rows).to_contain_text(["Run the migration?", "quiet"])
    expect(rows.first).to_have_attribute("data-state", "blocked")

    rows.first.click()
    node = program.shown_in(page)
    expect(node.input).to_be_focused()
    page.keyboard.type("y")

    grid = box_of(node.screen)
    assert 360 < grid["x"] + grid["width"] <= PHONE["width"]
    wait_until(lambda: program.received() == b"y")
    session = server.api.get(f"/api/sessions/{program.id}").json()
    assert (session["cols"], session["rows"]) == (120, 30)
    page.get_by_role("button", name="Back to sessions").click()
    expect(rows).to_have_count(2)
