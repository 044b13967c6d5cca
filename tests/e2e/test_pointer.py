"""The mouse in a terminal at each zoom: selection, links and mouse reports."""

import pytest
from playwright.sync_api import expect

from tests.e2e.driver import allow_clipboard, click_link, drag, read_clipboard, zoom_to

at_every_zoom = pytest.mark.parametrize("percent", [50, 100, 200])


@at_every_zoom
def test_selection_links_and_mouse_reports_hit_the_cell_under_the_pointer(server, program, node, percent):
    page, address = node.page, f"{server.url}/healthz"
    allow_clipboard(page)
    program.print(f"\x1b[10;28H{address}\x1b[12;44Hleft middle right")
    node.shows("right")
    zoom_to(page, percent)

    page.mouse.dblclick(*node.cell(51, 12))
    page.keyboard.press("Control+c")
    assert read_clipboard(page) == "middle"

    assert click_link(node, node.cell(50, 10)) == address

    program.print("\x1b[?1000h\x1b[?1006h")
    expect(node.element.locator(".enable-mouse-events")).to_be_attached()
    page.mouse.click(*node.cell(58, 11))
    assert program.input_from(node) == b"\x1b[<0;58;11M\x1b[<0;58;11m"


def test_dragging_in_the_lower_half_of_an_enlarged_terminal_does_not_scroll_it(program, node):
    allow_clipboard(node.page)
    program.print("".join(f"\r\nline {number:02}" for number in range(60)))
    node.shows("line 59")
    zoom_to(node.page, 200)
    node.focus()
    node.page.keyboard.press("Shift+PageUp")
    expect(node.rows.last).to_have_text("line 48")

    drag(node.page, node.cell(20, 10), node.cell(20, 11))
    node.page.keyboard.press("Control+c")

    assert read_clipboard(node.page) == "\nline 47"


def test_shift_selects_while_the_program_has_the_mouse(program, node):
    allow_clipboard(node.page)
    program.print("\x1b[?1002h\x1b[?1006h\r\n  wanted")
    node.shows("wanted")
    node.input.blur()  # As when the user comes from another terminal.
    node.page.keyboard.down("Shift")
    drag(node.page, node.cell(20, 1), node.cell(20, 2))
    node.page.keyboard.up("Shift")
    node.page.keyboard.press("Control+c")
    assert read_clipboard(node.page) == "\n  wanted"
    assert program.input_from(node) == b""


def test_a_named_link_shows_where_it_leads_and_only_web_links_are_live(server, program, node):
    address = f"{server.url}/healthz"
    program.print(f"\r\n\x1b]8;;{address}\x07report\x1b]8;;\x07\r\n\x1b]8;;file:///notes\x07notes\x1b]8;;\x07")
    node.shows("notes")
    assert click_link(node, node.cell(3, 2)) == address
    expect(node.element.get_by_title(address)).to_be_attached()

    node.page.mouse.move(*node.cell(3, 3))
    expect(node.element.locator(".xterm-cursor-pointer")).to_have_count(0)
