"""Undo in the page, a note's task boxes, closing by touch, denied calls, and where and for how long errors show."""

import pytest
from playwright.sync_api import expect

from tests.e2e.axe import assert_accessible
from tests.e2e.driver import PHONE, Node, add_note, frame_of, open_shell
from tests.e2e.phone import TOUCH, Phone
from tests.support.claude_records import call, prompt, result
from tests.support.wait import wait_until

# Lists the controls that would be in view if the notices and banners let clicks through.
COVERED = """() => [...document.querySelectorAll("button, input, textarea:not(.xterm *), select, .xterm-rows > div")]
    .filter((each) => !each.closest(".notices, .banner"))
    .filter((each) => {
        const { left, top, right, bottom } = each.getBoundingClientRect();
        const points = [[left + 2, top + 2], [(left + right) / 2, (top + bottom) / 2], [right - 2, bottom - 2]];
        return points.some((point) => {
            const stack = document.elementsFromPoint(...point);
            return stack[0]?.closest(".notices, .banner") && stack.includes(each);
        });
    })
    .map((each) => each.outerHTML.slice(0, 100))"""


def test_undo_takes_back_a_rename_after_a_reload_and_a_second_tab_has_its_own(server, open_page):
    id, page = open_shell(server, title="old"), open_page(server)
    title = Node(page, id).element.get_by_role("heading")
    title.dblclick()
    page.keyboard.type("new\n")
    expect(title).to_have_text("new")
    page.reload()
    expect(title).to_have_text("new")
    with page.context.expect_page() as opened:
        page.evaluate("void open(location.href)")  # It gets a copy of the session storage, as a duplicate does.
    opened.value.get_by_role("button", name="Undo").click()
    expect(opened.value.get_by_text("There is nothing to undo.")).to_be_visible()

    page.get_by_role("button", name="Undo").click()
    expect(title).to_have_text("old")


def test_undo_waits_for_a_close_that_is_under_way(server, open_page):
    id, page, held = open_shell(server, title="old"), open_page(server), []
    title = Node(page, id).element.get_by_role("heading")
    title.dblclick()
    page.keyboard.type("new\n")
    expect(title).to_have_text("new")
    page.route("**/api/canvas/close", lambda route: held.append(route))
    page.get_by_role("button", name="Close session").click()
    wait_until(lambda: page.evaluate("true") and held)
    page.get_by_role("button", name="Undo").click()
    held[0].continue_()
    expect(page.get_by_text("Undid “Close”.")).to_be_visible()
    expect(title).to_have_text("new")


def test_a_note_shows_its_line_breaks_and_its_tasks_can_be_ticked(server, open_page):
    text = "é😀 one\ntwo\n\n```\n- [ ] code\n```\n\n- [ ] a [ ] b\n  - [X] nested\n\n> 1. [ ] quoted"
    id, page = add_note(server, text, height=500), open_page(server)
    note = frame_of(page, id)
    assert note.locator(".markdown p").first.inner_text() == "é😀 one\ntwo"
    for box in note.get_by_role("checkbox").all():
        before = server.nodes()[id]["text"]
        # Ticks that come during a save share the next one, and so one step of undo.
        box.click()
        wait_until(lambda: server.nodes()[id]["text"] != before)  # noqa: B023
    ticked = text.replace("[ ] a", "[x] a").replace("[X]", "[ ]")
    wait_until(lambda: server.nodes()[id]["text"] == ticked.replace("[ ] q", "[x] q"))
    page.keyboard.press("Control+z")
    expect(note.get_by_role("checkbox").last).not_to_be_checked()
    assert server.nodes()[id]["text"] == ticked

    page.set_viewport_size(PHONE)
    page.locator(".phone-note").get_by_role("checkbox").first.click()
    wait_until(lambda: "- [ ] a" in server.nodes()[id]["text"])


def test_a_phone_asks_before_it_ends_an_idle_agent(server, open_page, start_claude):
    claude = start_claude("idle")
    phone = Phone(open_page(server, **TOUCH)).open("idle")
    phone.tap("Close session", "Keep it")
    assert server.session(claude.id)["exit_code"] is None
    phone.tap("Close session")
    phone.page.get_by_role("alertdialog").get_by_role("button", name="Close session").tap()
    wait_until(lambda: not server.nodes())


def test_the_conversation_tells_a_denied_call_from_a_failed_one(server, open_page, start_claude):
    claude = start_claude("asking")
    claude.write(prompt("Tidy up"), call("a", command="rm x"), result("a", "The user denied this.", is_error=True))
    claude.write(call("b", command="make"), result("b", "Exit code 2", is_error=True))
    phone = Phone(open_page(server, **TOUCH)).open("asking")
    phone.tap("Conversation")
    expect(phone.page.locator(".transcript-tool")).to_have_text(["Bash rm x Denied", "Bash make Failed"])


@pytest.mark.parametrize("size", [(1440, 900), (1366, 650), (390, 844)], ids=str)
def test_errors_cover_no_control_and_go_when_the_server_is_back(stopped_server, open_page, size):
    server = stopped_server.start()
    id = open_shell(server, title="build", cols=120, rows=45)
    page = open_page(server, viewport=dict(zip(("width", "height"), size, strict=True)))
    page.get_by_role("button", name="build", exact=True).click()
    Node(page, id).shows("$")
    server.stop()
    expect(page.get_by_text("Offline.")).to_be_visible()
    page.get_by_role("button", name="Close session").click()
    expect(page.get_by_role("alert")).to_contain_text("The server cannot be reached")
    assert page.evaluate(COVERED) == []
    assert_accessible(page)
    if size[0] == PHONE["width"]:
        page.get_by_role("button", name="Back to sessions").click()
    page.get_by_role("button", name="New task or session").click()
    expect(page.get_by_role("dialog")).to_be_visible()
    assert page.evaluate(COVERED) == []
    page.keyboard.press("Escape")

    server.start()
    expect(page.get_by_text("Offline.")).to_be_hidden()
    assert page.get_by_role("alert").count() == 0


def test_an_error_goes_when_the_call_succeeds_or_its_field_is_edited(server, open_page):
    add_note(server)
    page = open_page(server)
    alert, refusal = page.get_by_role("alert"), {"error": {"code": "storage", "message": "The disk is full."}}
    page.route("**/api/canvas/tidy", lambda route: route.fulfill(status=503, json=refusal), times=1)
    page.get_by_role("button", name="Tidy all").click()
    expect(alert).to_have_text("The disk is full.")
    with page.expect_response("**/api/canvas/tidy"):
        page.get_by_role("button", name="Tidy all").click()
    expect(alert).to_be_hidden(timeout=5000)

    page.get_by_role("button", name="Add project").click()
    name = page.get_by_role("textbox", name="Name")
    name.fill("x" * 101)
    name.press("Enter")
    expect(alert).to_have_text("The name is too long: use at most 100 characters.")
    name.press("Backspace")
    expect(alert).to_be_hidden()
