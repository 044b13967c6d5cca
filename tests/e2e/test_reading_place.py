"""The reader's place in a terminal, through a change of width and a trip off screen, and each tab's own view."""

import pytest
from playwright.sync_api import expect

from tests.e2e.driver import Node, add_note, box_of, centre_of, drag, frame_of, open_shell, zoom_to
from tests.e2e.palette import open_palette
from tests.support.wait import wait_until

#: Keeps the page's latest socket.
WATCH_SOCKET = """
const send = WebSocket.prototype.send;
WebSocket.prototype.send = function (frame) {
  window.socket = this;
  send.call(this, frame);
};
"""
#: Each wraps at 60 columns, and a snapshot of them all takes several frames.
LINES = "".join(f"\r\nline {number:04} {'wrap ' * 20}end" for number in range(3000))


def resize(server, program, cols, rows=12):
    server.api.post(f"/api/sessions/{program.id}/resize", json={"cols": cols, "rows": rows}).raise_for_status()


def settle(program, node):
    """Waits until all that was sent has been drawn. A change of colour shows that without scrolling."""
    for colour in (1, 2):
        program.print(f"\x1b]10;#00000{colour}\x07")
        expect(node.screen).to_have_css("color", f"rgb(0, 0, {colour})")


def find(node, text):
    node.page.keyboard.press("Control+Shift+F")
    node.page.keyboard.insert_text(text)
    node.shows(text)


def top_line(node):
    return node.rows.filter(has_text="line").first.inner_text()[:9]


@pytest.fixture
def long_node(server, tabs, program):
    page = tabs.blank()
    page.add_init_script(WATCH_SOCKET)
    page.goto(server.sign_in_link())
    node = program.shown_in(page)
    program.print(LINES)
    node.shows("line 2999")
    node.focus()
    return node


def trips(server, program, node):
    """Yields after each way in which a terminal is written anew."""
    page = node.page
    page.keyboard.press("Control+Shift+X")
    expect(node.rows).not_to_have_count(12)
    yield "maximised"
    page.keyboard.press("Control+Shift+X")
    expect(node.rows).to_have_count(12)
    yield "back from maximised"
    for cols, rows in ((45, 13), (90, 14), (60, 12)):
        resize(server, program, cols, rows)
        expect(node.rows).to_have_count(rows)
        yield f"resized elsewhere to {cols}"

    page.mouse.move(400, 100)
    page.mouse.wheel(0, 3000)
    expect(node.screen).to_have_count(0)
    resize(server, program, 70)
    program.print("\r\nmore" * 50)
    page.mouse.wheel(0, -3000)
    yield "panned away, and changed meanwhile"
    zoom_to(page, 35)
    expect(node.screen).to_have_count(0)
    zoom_to(page, 100)
    yield "zoomed out"

    (server.home / "shop").mkdir(exist_ok=True)
    server.api.post("/api/projects", json={"folder": "~/shop"})
    page.locator(".project", has_text="shop").click()
    expect(node.screen).to_have_count(0)
    page.locator(".project", has_text="Home").click()
    yield "in another project"
    with page.expect_websocket():
        page.evaluate("socket.close()")
    yield "reconnected"


def test_the_scroll_position_survives_every_reflow_and_trip(server, program, long_node):
    node = long_node
    find(node, "line 0700")
    node.page.keyboard.press("Escape")
    before = top_line(node)
    for trip in trips(server, program, node):
        settle(program, node)
        assert top_line(node) == before, trip

    node.focus()
    node.page.keyboard.press("Shift+PageDown")  # The scrollbar is in step.
    wait_until(lambda: 5 <= int(top_line(node)[5:]) - int(before[5:]) <= 6)
    node.page.keyboard.press("x")
    expect(node.rows.last).to_have_text("more")


def test_a_find_match_stays_in_view_and_current(server, program, long_node):
    node, bar = long_node, long_node.page.get_by_role("search")
    find(node, "line 070")
    for _ in range(9):
        node.page.keyboard.press("Enter")
    for trip in trips(server, program, node):
        settle(program, node)
        expect(node.screen, trip).to_contain_text("line 0700")
        expect(bar, trip).to_contain_text("1 of 10")
    bar.get_by_role("button", name="Newer match").click()
    expect(bar).to_contain_text("2 of 10")


def test_a_program_that_rewraps_its_own_history_keeps_the_place(program, node):
    def history(words_per_row):
        words = [f"word{number:04}" for number in range(3000)]
        rows = (" ".join(words[at : at + words_per_row]) for at in range(0, len(words), words_per_row))
        return "\x1b[2J\x1b[3J\x1b[H" + "\r\n".join(f"│ {row}" for row in rows)

    program.print(history(6))
    node.shows("word2999")
    find(node, "word0900")
    node.page.keyboard.press("Escape")
    first = node.rows.first.inner_text().split()[1]
    for words_per_row in (2, 5, 6):
        redraw = history(words_per_row)
        for start in range(0, len(redraw), 4000):  # In pieces, of which the first ones end before the place.
            program.print(redraw[start : start + 4000])
            settle(program, node)
        expect(node.rows.first).to_contain_text(first)


def test_a_full_scrollback_keeps_the_place_until_its_text_has_left(server, program, long_node):
    node = long_node
    program.print(LINES.replace("line", "next") + " last")
    node.shows("last")
    find(node, "line 2000")
    node.page.keyboard.press("Escape")
    before = top_line(node)

    resize(server, program, 58, 13)
    expect(node.rows).to_have_count(13)
    settle(program, node)
    assert top_line(node) == before
    resize(server, program, 45)
    expect(node.screen).to_contain_text("line 2666")  # Lines now take three rows, so this is among the oldest.


def test_a_palette_hit_in_the_scrollback_leads_to_the_text(server, program, open_page):
    program.print("\r\nthe Café   is (closed)" + LINES[:100_000] + "\r\nready")
    (server.home / "shop").mkdir(exist_ok=True)
    server.api.post("/api/projects", json={"folder": "~/shop"})
    page = open_page(server)
    node = program.shown_in(page)
    page.locator(".project", has_text="shop").click()

    expect(open_palette(page, "cafe is (c").get_by_role("option", selected=True)).to_contain_text("In scrollback")
    page.keyboard.press("Enter")

    node.shows("the Café   is (closed)")
    expect(page.get_by_role("search")).to_contain_text("1 of 1")
    page.keyboard.press("Escape")
    expect(node.input).to_be_focused()


@pytest.mark.parametrize("percent", [50, 200])
def test_the_scrollbars_thumb_follows_the_pointer(program, node, percent):
    program.print(LINES[:20_000] + " last")
    node.shows("last")
    zoom_to(node.page, percent)
    thumb = node.element.locator(".scrollbar.vertical .slider")
    node.screen.hover(force=True)
    x, y = centre_of(thumb)
    drag(node.page, (x, y), (x, y - 60))
    wait_until(lambda: centre_of(thumb)[1] == pytest.approx(y - 60, abs=3))


def test_a_maximised_terminal_keeps_its_size_when_another_tab_resizes_its_node(server, open_page):
    session = open_shell(server)
    here, there = Node(open_page(server), session), Node(open_page(server), session)
    here.element.get_by_role("button", name="Maximise").click()
    expect(here.rows).not_to_have_count(12)
    rows = here.rows.count()

    x, y = centre_of(there.element.locator(".handle.bottom.right"))
    with there.page.expect_response("**/api/canvas/nodes"):
        drag(there.page, (x, y), (x + 80, y + 90))

    assert server.session(session)["rows"] == rows
    here.element.get_by_role("button", name="Back to the canvas").click()
    expect(here.rows).to_have_count(17)


def test_each_tab_keeps_its_project_and_view_over_a_reload(server, open_page):
    (server.home / "shop").mkdir(exist_ok=True)
    shop = server.api.post("/api/projects", json={"folder": "~/shop"}).json()["id"]
    at_home, in_shop = add_note(server, "home"), add_note(server, "shop", project=shop)
    first = open_page(server)
    before = box_of(frame_of(first, at_home))
    second = first.context.new_page()
    second.goto(server.url)
    zoom_to(second, 50)
    wait_until(lambda: '"zoom":0.5' in second.evaluate("Object.values(localStorage).join()"))
    second.locator(".project", has_text="shop").click()

    for page in (first, second):
        page.reload()
    assert box_of(frame_of(first, at_home)) == before
    expect(frame_of(second, in_shop)).to_be_visible()
    third = first.context.new_page()
    third.goto(server.url)
    expect(frame_of(third, in_shop)).to_be_visible()
