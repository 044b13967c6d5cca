"""Terminal output in the page: query replies, modes, wide characters, colours, scroll position and find."""

import re
from contextlib import suppress

import pytest
from playwright.sync_api import Error, expect

from tests.e2e.driver import Program, allow_clipboard, write_clipboard
from tests.support.wait import wait_until

#: Each query, and a pattern for its reply.
QUERIES = {
    "\x1b[5n": rb"\x1b\[0n",
    "\x1b[6n": rb"\x1b\[1;6R",
    "\x1b[c": rb"\x1b\[\?[\d;]+c",
    "\x1b[>c": rb"\x1b\[>[\d;]+c",
    "\x1b[?2004$p": rb"\x1b\[\?2004;\d\$y",
    "\x1b]4;1;?\x1b\\": rb"\x1b\]4;1;rgb:[\w/]+\x1b\\",
    "\x1b]10;?\x1b\\": rb"\x1b\]10;rgb:d9d9/dcdc/e1e1\x1b\\",
    "\x1b]11;?\x1b\\": rb"\x1b\]11;rgb:1414/1616/1a1a\x1b\\",
}


def numbered_lines(start, stop):
    return "".join(f"\r\nline {number:04}" for number in range(start, stop))


def type_last_key(node):
    node.shows("asked")
    node.focus()
    node.page.keyboard.type("#")


@pytest.mark.parametrize("count", [0, 1, 3])
def test_each_query_gets_one_reply_however_many_tabs_watch(server, open_page, program, count):
    nodes = [program.shown_in(open_page(server)) for _ in range(count)]
    replies = re.compile(b"".join(QUERIES.values()))

    program.print("".join(QUERIES) + " asked")

    wait_until(lambda: replies.match(program.received()))
    # A key typed after the queries have been drawn comes behind any reply of that tab's.
    for node in nodes:
        type_last_key(node)
    replayed = nodes[0] if nodes else program.shown_in(open_page(server))
    wait_until(lambda: program.received().count(b"#") == count)
    replayed.page.reload()
    type_last_key(replayed)
    wait_until(lambda: program.received().count(b"#") == count + 1)
    assert replies.fullmatch(program.received().rstrip(b"#"))


def test_modes_survive_a_reload_and_replaying_them_sends_nothing(program, node):
    page = node.page
    allow_clipboard(page)
    modes = "\x1b[?1049h\x1b[?2004h\x1b[?1h\x1b[?1000h\x1b[?1006h\x1b[?1004h"
    page.get_by_role("button", name="Fit all").click()
    program.print(modes + numbered_lines(0, 9999) + " full screen")
    node.shows("full screen")

    page.reload()
    node.shows("full screen")
    write_clipboard(page, "a\nb")
    page.mouse.click(*node.cell(5, 5))
    page.keyboard.press("Control+v")
    page.keyboard.press("ArrowUp")

    focus, click, paste, arrow = b"\x1b[I", b"\x1b[<0;5;5M\x1b[<0;5;5m", b"\x1b[200~a\rb\x1b[201~", b"\x1bOA"
    wait_until(lambda: program.received().endswith(arrow))
    assert program.received() == focus + click + paste + arrow
    program.print("\x1b[?1049l")
    node.shows_line("ready")


def test_wide_characters_and_true_colour_survive_being_written_a_byte_at_a_time(program, node):
    for byte in "\r\n┌─…—•日本語🎉\x1b[38;2;1;200;3m|\x1b[m\r\n".encode():
        program.print(bytes([byte]))
    node.shows_line("┌─…—•日本語🎉|")
    bar = node.screen.get_by_text("|", exact=True)
    expect(bar).to_have_css("color", "rgb(1, 200, 3)")
    # Measured in one step, since the row is drawn anew as fonts load.
    left_of_last = "rows => rows.children[1].lastElementChild.getBoundingClientRect().left"
    wait_until(lambda: node.screen.evaluate(left_of_last) + 4 == pytest.approx(node.cell(14, 2)[0], abs=1))


def test_a_change_of_colours_stays_in_its_terminal_until_it_is_undone(server, open_page):
    painter, other = Program(server), Program(server)
    page = open_page(server, viewport={"width": 1920, "height": 1080})
    for program in (painter, other):
        program.print("\x1b[31mred")
    painted, untouched = (program.shown_in(page).screen.get_by_text("red") for program in (painter, other))

    painter.print("\x1b]4;1;rgb:01/02/03\x07")
    expect(painted).to_have_css("color", "rgb(1, 2, 3)")
    expect(untouched).to_have_css("color", "rgb(242, 119, 122)")
    painter.print("\x1b]104\x07")
    expect(painted).to_have_css("color", "rgb(242, 119, 122)")


def test_output_far_beyond_the_flow_control_window_keeps_coming(program, node):
    program.print(numbered_lines(0, 9999) * 20 + " the end")
    node.shows("line 9998 the end")


@pytest.mark.parametrize(
    "output",
    [
        pytest.param(numbered_lines(200, 400), id="more output"),
        pytest.param("\x1b[2J\x1b[3J\x1b[Hready" + numbered_lines(0, 400), id="a full redraw"),
        pytest.param(f"\x1b[?2026h\x1b[2J\x1b[3J\x1b[Hready{numbered_lines(0, 400)}\x1b[?2026l" * 3, id="synchronized"),
    ],
)
def test_the_scroll_position_is_kept_during_output(program, node, output):
    program.print(numbered_lines(0, 200))
    node.shows("line 0199")
    node.page.keyboard.press("Shift+PageUp")
    expect(node.rows.last).to_have_text("line 0188")

    # A change of colour shows, without scrolling, that all the output before it has been drawn.
    program.print(output + "\x1b]10;#010203\x07")

    expect(node.screen).to_have_css("color", "rgb(1, 2, 3)")
    expect(node.rows.last).to_have_text("line 0188")
    node.page.keyboard.press("Shift+PageDown")
    expect(node.rows.last).to_have_text("line 0199")


def test_find_searches_the_scrollback_from_its_end(program, node):
    page = node.page
    program.print(" first needle" + numbered_lines(0, 100) + " second needle" + numbered_lines(100, 200))
    node.shows("line 0199")

    page.keyboard.press("Control+Shift+F")
    page.keyboard.type("needle")
    node.shows("second needle")
    expect(page.get_by_role("search")).to_contain_text("2 of 2")
    page.keyboard.press("Enter")
    node.shows("first needle")
    page.keyboard.type("s")
    expect(page.get_by_role("search")).to_contain_text("No match")
    page.keyboard.press("Escape")

    expect(node.input).to_be_focused()
    assert program.input_from(node) == b""


def test_the_symbols_that_agents_draw_come_from_the_pages_own_fonts(node, program):
    symbols = "⏵⏸⏺⎿●◐✢✳✶✻✽❯←→↵✓✗☐☒⎇⬝⠋"
    program.print(symbols)
    node.shows(symbols)
    devtools = node.page.context.new_cdp_session(node.page)
    for domain in ("DOM", "CSS"):
        devtools.send(f"{domain}.enable")

    def bundled_glyphs():
        root = devtools.send("DOM.getDocument")["root"]["nodeId"]
        spans = devtools.send(
            "DOM.querySelectorAll", {"nodeId": root, "selector": ".xterm-rows > div:first-child > span"}
        )
        with suppress(Error):  # The row is drawn again when a font arrives.
            lists = (devtools.send("CSS.getPlatformFontsForNode", {"nodeId": id})["fonts"] for id in spans["nodeIds"])
            fonts = [font for each in lists for font in each]
            return all(font["isCustomFont"] for font in fonts) and sum(font["glyphCount"] for font in fonts)

    wait_until(lambda: (bundled_glyphs() or 0) >= len(symbols))
