"""The canvas: layout across reloads and tabs, zoom, cards, and which terminals stream."""

import re

import pytest
from playwright.sync_api import expect

from tests.e2e.driver import Node, box_of, centre_of, drag, open_shell, zoom_to
from tests.support.wait import wait_until

#: Keeps `streams`, the channels that the page has attached and not detached.
WATCH_STREAMS = """
window.streams = new Set();
const send = WebSocket.prototype.send;
WebSocket.prototype.send = function (frame) {
  const { type, channel } = typeof frame === "string" ? JSON.parse(frame) : {};
  if (type === "attach") streams.add(channel);
  if (type === "detach") streams.delete(channel);
  send.call(this, frame);
};
"""
ONLY_NODES_IN_VIEW_STREAM = """() => {
  const pane = document.querySelector("main").getBoundingClientRect();
  const inView = [...document.querySelectorAll("[data-session-id]")]
    .map((node) => node.getBoundingClientRect())
    .filter((box) => box.right > pane.left && box.left < pane.right && box.bottom > pane.top && box.top < pane.bottom);
  return streams.size === inView.length;
}"""
#: A headless browser never hides a tab.
SET_HIDDEN = """hidden => {
  Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
  document.dispatchEvent(new Event("visibilitychange"));
}"""


def grid_of(server, session):
    view = server.api.get(f"/api/sessions/{session}").json()
    return view["cols"], view["rows"]


@pytest.mark.journey
def test_a_reload_keeps_screen_layout_and_viewport(server, open_page):
    session = open_shell(server)
    page = open_page(server)
    node = Node(page, session)
    node.run("echo $((6 * 7))")
    node.shows_line("42")
    zoom_to(page, 75)
    before = box_of(node.element)
    x, y = centre_of(node.element.get_by_role("heading"))
    with page.expect_response("**/api/canvas/nodes"):
        drag(page, (x, y), (x + 150, y + 90))
    moved = box_of(node.element)
    assert moved["x"] > before["x"] + 100

    page.reload()

    node.shows_line("42")
    assert box_of(node.element) == moved


def test_two_tabs_show_the_same_layout(server, open_page):
    session = open_shell(server)
    here, there = Node(open_page(server), session), Node(open_page(server), session)
    start = there.position()

    x, y = centre_of(here.element.get_by_role("heading"))
    drag(here.page, (x, y), (x - 120, y - 80))
    wait_until(lambda: there.position() == here.position() != start)

    x, y = centre_of(here.element.locator(".handle.bottom.right"))
    drag(here.page, (x, y), (x + 80, y + 90))
    expect(there.rows).to_have_count(17)
    assert box_of(there.element)["width"] == box_of(here.element)["width"]


def test_zooming_never_resizes_the_program_and_a_drag_does_so_once(server, open_page):
    session = open_shell(server)
    page = open_page(server)
    node = Node(page, session)
    log = server.home / "sizes"
    node.run("""sh -c 'trap "stty size >> ~/sizes" WINCH; echo $((6 * 7)); while :; do read x; done'""")
    node.shows_line("42")

    for percent in (200, 25, 50):
        zoom_to(page, percent)
    x, y = centre_of(node.element.locator(".handle.bottom.right"))
    drag(page, (x, y), (x + 80, y + 45))

    wait_until(lambda: log.exists() and "17 80" in log.read_text())
    assert log.read_text() == "17 80\n"
    assert grid_of(server, session) == (80, 17)


def test_a_node_is_exactly_as_large_as_its_grid(node):
    body, grid = box_of(node.element.locator(".node-body")), box_of(node.element.locator(".xterm-screen"))
    assert (grid["width"], grid["height"]) == (60 * 8, 12 * 18)
    assert 2 * (grid["x"] - body["x"]) == body["width"] - grid["width"]
    assert 2 * (grid["y"] - body["y"]) == body["height"] - grid["height"]


def test_a_card_has_no_stream_and_opens_to_the_current_screen(server, program, node):
    page = node.page
    page.add_init_script(WATCH_STREAMS)
    page.reload()
    node.shows("ready")
    assert page.evaluate("streams.size") == 1

    zoom_to(page, 35)
    server.hook(program.id, {"state": "blocked", "message": "Run the migration?"})
    card = node.element.locator(".card").get_by_role("button")
    expect(card).to_contain_text(re.compile("Run the migration.*Needs approval"))
    wait_until(lambda: page.evaluate("streams.size") == 0)

    program.print(" meanwhile")
    card.click()
    node.shows("ready meanwhile")
    expect(node.input).to_be_focused()


def test_of_fifty_terminals_only_those_in_view_stream_and_each_is_current_when_it_appears(server, tabs):
    sessions = [server.open("shell", title=f"shell {number:02}")["id"] for number in range(50)]
    page = tabs.blank()
    page.add_init_script(WATCH_STREAMS)
    page.goto(server.sign_in_link())
    rows = page.get_by_role("navigation")
    rows.get_by_text("shell 01").click()
    zoom_to(page, 50)
    for number, session in enumerate(sessions):
        server.type(session, f"echo $((1000 + {number}))\r")

    # At this zoom a row of three is in view, with parts of its neighbours.
    for first in [*range(0, 50, 3), 0]:
        rows.get_by_text(f"shell {first + 1:02}").click()
        for number, session in list(enumerate(sessions))[first : first + 3]:
            Node(page, session).shows(str(1000 + number))
        wait_until(lambda: page.evaluate(ONLY_NODES_IN_VIEW_STREAM))


def test_a_hidden_tab_has_no_stream_and_catches_up(program, node):
    page = node.page
    page.add_init_script(WATCH_STREAMS)
    page.reload()
    node.shows("ready")

    page.evaluate(SET_HIDDEN, True)
    wait_until(lambda: page.evaluate("streams.size") == 0)
    program.print(" meanwhile")
    page.evaluate(SET_HIDDEN, False)

    node.shows_line("ready meanwhile")


def test_fit_all_leaves_a_margin_and_cards_show_the_last_message(server, open_page):
    sessions = [server.open("shell")["id"] for _ in range(3)]
    server.hook(sessions[0], {"state": "done", "message": "All 12 tests pass."})
    page = open_page(server)
    first = Node(page, sessions[0]).element
    expect(first.get_by_role("button")).to_contain_text("All 12 tests pass.")
    assert box_of(first)["x"] > box_of(page.get_by_role("main"))["x"] + 20


def test_the_wheel_scrolls_a_terminal_only_if_it_has_the_focus(server, open_page, program):
    program.print("".join(f"\r\nline {number}" for number in range(100)) + "\r\nready")
    page = open_page(server)
    node = program.shown_in(page)
    top = box_of(node.element)["y"]

    page.mouse.move(*centre_of(node.screen))
    page.mouse.wheel(0, -60)
    wait_until(lambda: box_of(node.element)["y"] == top + 60)
    expect(node.rows.last).to_have_text("ready")

    page.mouse.click(*centre_of(node.screen))
    page.mouse.wheel(0, -60)
    expect(node.rows.last).to_contain_text("line")
    assert box_of(node.element)["y"] == top + 60


def test_a_session_opened_elsewhere_changes_neither_focus_nor_viewport(server, node):
    before = box_of(node.element)
    other = Node(node.page, open_shell(server))
    expect(other.element).to_be_attached()
    expect(node.input).to_be_focused()
    assert box_of(node.element) == before
