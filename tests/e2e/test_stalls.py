"""Stalled sessions in the sidebar and on a phone, and the ways to deal with them."""

import pytest
from playwright.sync_api import expect

from tests.e2e.driver import PHONE, Node, row_of
from tests.e2e.test_moved_folders import choose_folder, rename
from tests.support.wait import wait_until

ON_A_PHONE = {"viewport": PHONE, "is_mobile": True, "has_touch": True}


def press(row, name):
    row.get_by_role("button", name=name, exact=True).click()
    # Rows stay put under the pointer. They must move now, since a click just after a move is ignored.
    row.page.mouse.move(0, 0)


@pytest.mark.parametrize("is_phone", [False, True], ids=["desktop", "phone"])
def test_each_kind_of_stall_stays_in_the_inbox_once_seen_and_is_dealt_with_there(
    server, open_page, start_claude, is_phone
):
    lost, left, broken = (start_claude(title).work().finish() for title in ("lost", "left", "broken"))
    server.reboot()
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

    page = open_page(server, **(ON_A_PHONE if is_phone else {}))
    heading = page.get_by_role("heading", name="Needs you")
    expect(heading).to_have_text("Needs you 4")
    expect(row_of(page, "broken")).to_contain_text("could not be resumed")
    if not is_phone:
        # Sessions that were lost together are found in no fixed order.
        first = page.locator(".session-row").first
        longest_waiting = {"lost": lost, "left": left}[first.locator(".open").inner_text().strip()]
        page.keyboard.press("Control+Shift+Space")
        expect(first).to_have_attribute("aria-current", "true")
        expect(Node(page, longest_waiting.id).element).to_be_in_viewport()
        server.api.patch(f"/api/canvas/nodes/{lost.id}", json={"x": 9000, "y": 9000}).raise_for_status()

    press(row_of(page, "left"), "Leave it stopped")
    expect(heading).to_have_text("Needs you 3")
    press(row_of(page, "held"), "Send now")
    wait_until(lambda: held.prompts == ["one"])
    expect(heading).to_have_text("Needs you 2")
    press(row_of(page, "lost"), "Resume")
    assert "--resume" in lost.next_argv()
    expect(Node(page, lost.id).screen).to_be_in_viewport()
    if is_phone:
        page.go_back()
    expect(heading).to_have_text("Needs you 1")
    press(row_of(page, "broken"), "Start a new conversation")
    expect(page).to_have_title("Termyard")


def test_a_session_whose_folder_has_moved_gets_a_new_one_from_the_inbox(server, open_page, start_claude, tmp_path):
    (old := tmp_path / "old").mkdir()
    moved = start_claude("moved", cwd=str(old)).work().finish()
    server.reboot()
    moved.wait_for(lambda session: session["stall"] == "lost")
    new = rename(old)
    server.api.post("/api/resume-all").raise_for_status()
    page = open_page(server, **ON_A_PHONE)

    press(row_of(page, "moved"), "Choose its folder…")
    choose_folder(page, new, "Resume")

    assert "--resume" in moved.next_argv()
    assert (moved.session["cwd"], moved.session["stall"]) == (new, None)
