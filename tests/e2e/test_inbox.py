"""The inbox: the list of sessions that need the user, and the shortcut that cycles through them."""

import pytest
from playwright.sync_api import expect

from tests.e2e.driver import Node, Program, box_of, centre_of, open_shell, row_of, zoom_to
from tests.support.wait import wait_until

NEXT = "Control+Shift+Space"
# In the page, so that no delay of the test's own comes between the change and the click.
CLICK_ALLOW_ONCE_IT_CHANGES = """row => {
    const look = () => [row.querySelector("pre")?.textContent, row.getBoundingClientRect().top].join();
    const before = look();
    window.clicked = false;
    const observer = new MutationObserver(() => {
        if (look() === before || !row.querySelector("pre")) return;
        observer.disconnect();
        queueMicrotask(() => { row.querySelector(".answers button").click(); window.clicked = true; });
    });
    observer.observe(row.closest("nav"), {subtree: true, childList: true});
}"""


@pytest.mark.journey
def test_the_longest_wait_is_on_top_and_a_result_is_dismissed_on_every_device(server, open_page, start_claude):
    quiet, asking, finished = (start_claude(title) for title in ("quiet", "asking", "finished"))
    finished.work().finish("All <i>12</i> tests pass.")
    asking.work().ask("Bash", command="make deploy")
    pages = [open_page(server) for _ in range(2)]
    expect(pages[0].locator(".inbox-card .title")).to_have_text(["finished", "asking"])
    expect(pages[0].get_by_role("heading", name="Needs you")).to_have_text("Needs you 2")
    expect(row_of(pages[0], "finished")).to_contain_text("All <i>12</i> tests pass.")

    row_of(pages[0], "finished").get_by_role("button", name="Mark as seen").click()

    for page in pages:
        expect(page.get_by_role("heading", name="Needs you")).to_have_text("Needs you 1")
        page.mouse.move(800, 500)
        expect(page.locator(".inbox-card .title")).to_have_text(["asking"])
        expect(page.locator(".list-row .title")).to_have_text(["quiet", "asking", "finished"])
    assert quiet.keys == finished.keys == b""


def test_the_shortcut_cycles_through_waiting_sessions_from_inside_a_terminal_and_zooms_in(server, open_page):
    typing, first, result, last = (Program(server) for _ in range(4))
    for program, state in [(first, "blocked"), (result, "done"), (last, "waiting")]:
        server.hook(program.id, {"state": state})
    page = open_page(server)
    zoom_to(page, 50)
    typing.shown_in(page).focus()

    for program in (first, result, last, first, last):
        page.keyboard.press(NEXT)
        expect(Node(page, program.id).input).to_be_focused()
        expect(Node(page, program.id).element).to_be_in_viewport(ratio=1)
        wait_until(lambda: not server.session(program.id)["status"]["unread"])  # noqa: B023

    expect(page.get_by_title("Zoom to 100%")).to_have_text("100%")
    assert last.input_from(Node(page, last.id)) == typing.received() == first.received() == b""


def test_the_shortcut_says_when_nothing_needs_you(node):
    node.page.keyboard.press(NEXT)
    expect(node.page.get_by_role("status")).to_have_text("Nothing needs you.")


def test_a_request_and_its_answer_change_neither_focus_nor_viewport(node, start_claude):
    before = box_of(node.element)
    claude = start_claude("asking").work().ask("Bash", command="make deploy")
    row_of(node.page, "asking").get_by_role("button", name="Allow").click()
    wait_until(claude.decisions)
    expect(node.input).to_be_focused()
    assert box_of(node.element) == before


def test_a_row_stays_in_place_while_the_pointer_is_over_it(server, open_page, start_claude):
    above, aimed_at, below = (start_claude(title).work().ask("Bash", command=title) for title in ("a", "b", "c"))
    page = open_page(server)
    allow = row_of(page, "b").get_by_role("button", name="Allow")
    expect(allow).to_be_enabled()
    point = centre_of(allow)
    page.mouse.move(*point)

    server.api.delete(f"/api/sessions/{above.id}").raise_for_status()
    expect(row_of(page, "a")).to_have_count(0)
    assert centre_of(allow) == point
    page.mouse.dblclick(*point)

    wait_until(aimed_at.decisions)
    page.mouse.move(800, 500)
    expect(page.locator(".inbox-card .title")).to_have_text(["c"])
    assert below.decisions() == []


def test_a_button_that_has_just_moved_ignores_a_click(server, open_page, start_claude):
    above = open_shell(server)
    server.hook(above, {"state": "blocked"})
    claude = start_claude("asking").work().ask("Bash", command="make deploy")
    row = row_of(open_page(server), "asking")
    expect(row.get_by_role("button", name="Allow")).to_be_enabled()
    row.evaluate(CLICK_ALLOW_ONCE_IT_CHANGES)

    server.hook(above, {"state": "working"})
    wait_until(lambda: row.page.evaluate("window.clicked"))
    row.get_by_role("button", name="Deny").click()

    assert [each["behavior"] for each in wait_until(claude.decisions)] == ["deny"]


def test_a_click_meant_for_one_request_does_not_allow_the_next(server, open_page, start_claude):
    claude = start_claude("asking").work().ask("Bash", command="ls")
    row = row_of(open_page(server), "asking")
    expect(row.get_by_role("button", name="Allow")).to_be_enabled()
    row.evaluate(CLICK_ALLOW_ONCE_IT_CHANGES)

    claude.fire("PostToolUse", tool_name="Bash", tool_input={"command": "ls"})
    claude.ask("Bash", command="rm -r build")
    wait_until(lambda: row.page.evaluate("window.clicked"))
    row.get_by_role("button", name="Deny").click()

    assert [each["behavior"] for each in wait_until(claude.decisions)] == ["deny"]
