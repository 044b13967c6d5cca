"""Stalled sessions in the sidebar and on a phone, and the ways to deal with them."""

import pytest
from playwright.sync_api import expect

from tests.e2e.driver import PHONE, Node, row_of
from tests.support.wait import wait_until


def press(row, name):
    row.get_by_role("button", name=name, exact=True).click()


@pytest.mark.parametrize("is_phone", [False, True], ids=["desktop", "phone"])
def test_each_kind_of_stall_stays_in_the_inbox_once_seen_and_is_dealt_with_there(
    server, open_page, start_claude, is_phone
):
    lost, left, broken = (start_claude(title).work().finish() for title in ("lost", "left", "broken"))
    server.host.kill()
    broken.wait_for(lambda session: session["stall"] == "lost")
    broken.break_resume()
    broken.post("restart").raise_for_status()
    broken.wait_for(lambda session: session["stall"] == "resume_failed")
    held = start_claude("held").show_box().work()
    held.post("follow-ups", text="one").raise_for_status()
    held.report("state=error")
    held.wait_for(lambda session: session["stall"])
    for each in (lost, left, broken, held):
        each.post("seen").raise_for_status()

    page = open_page(server, **({"viewport": PHONE, "is_mobile": True, "has_touch": True} if is_phone else {}))
    heading = page.get_by_role("heading", name="Needs you")
    expect(heading).to_have_text("Needs you 4")
    expect(row_of(page, "broken")).to_contain_text("could not be resumed")
    if not is_phone:
        page.keyboard.press("Control+Shift+Space")
        expect(row_of(page, "lost")).to_have_attribute("aria-current", "true")
        expect(Node(page, lost.id).element).to_be_in_viewport()

    press(row_of(page, "left"), "Leave it stopped")
    expect(heading).to_have_text("Needs you 3")
    press(row_of(page, "held"), "Send now")
    wait_until(lambda: held.prompts == ["one"])
    press(row_of(page, "lost"), "Resume")
    assert "--resume" in lost.next_argv()
    if is_phone:
        page.go_back()
    press(row_of(page, "broken"), "New conversation")
    expect(page).to_have_title("Termyard")
