"""The phone layout: the session list, navigation between screens, and touch gestures in a terminal."""

import re

from playwright.sync_api import expect

from tests.e2e.axe import assert_accessible
from tests.e2e.driver import PHONE, Node, Program, box_of, centre_of, open_shell, row_of
from tests.e2e.phone import HIDE_TAB, IOS_KEYBOARD, TOUCH, Phone, size_of
from tests.support.wait import wait_until


def test_a_narrow_window_fits_one_terminal_and_keeps_its_focus(server, open_page):
    program = Program(server, title="wide", cols=120, rows=30)
    page = open_page(server)
    page.set_viewport_size(PHONE)
    expect(page.locator(".react-flow")).to_have_count(0)

    row_of(page, "wide").click()
    node = program.shown_in(page)
    expect(node.input).to_be_focused()
    page.keyboard.type("y")

    wait_until(lambda: program.received() == b"y")
    wait_until(lambda: size_of(server, program.id)[0] == 46)
    wait_until(lambda: box_of(node.rows.first)["height"] == 18)


def test_the_list_is_sorted_by_urgency_touch_friendly_and_clear_of_the_notch(server, open_page, start_claude):
    open_shell(server, title="quiet")
    first, second = (start_claude(title).work().ask("Bash", command="make") for title in ("first", "second"))
    server.api.post("/api/canvas/nodes", json={"kind": "note", "text": "# Plan\n\nShip **today**"}).raise_for_status()
    page = open_page(server, **TOUCH)
    phone = Phone(page)
    phone.devtools.send("Emulation.setSafeAreaInsetsOverride", {"insets": {"top": 47, "bottom": 34}})
    expect(page.locator(".session-row")).to_contain_text(["first", "second", "quiet"])
    expect(row_of(page, "first")).to_have_attribute("data-session-id", first.id)
    expect(row_of(page, "first")).to_have_attribute("data-state", "blocked")
    page.get_by_text("Notes 1").tap()
    phone.assert_touch_friendly()
    assert_accessible(page)
    sidebar = box_of(page.locator(".sidebar"))
    assert (sidebar["y"], sidebar["y"] + sidebar["height"]) == (47, PHONE["height"] - 34)

    row_of(page, "second").get_by_role("button", name="Deny").tap()
    assert [each["behavior"] for each in wait_until(second.decisions)] == ["deny"]
    assert first.decisions() == []

    phone.tap("Plan")
    expect(page.locator("article strong")).to_have_text("today")
    assert_accessible(page)
    page.go_back()
    phone.open("first").assert_touch_friendly()
    assert_accessible(page)
    box = box_of(phone.box)
    assert box["y"] + box["height"] <= PHONE["height"] - 34


def test_back_reload_links_and_next_open_the_right_screen(server, open_page):
    quiet, *waiting = (open_shell(server, title=title) for title in ("quiet", "one", "two", "three"))
    for id in waiting:
        server.hook(id, {"state": "blocked", "message": "May I?"})
    page = open_page(server, **TOUCH)
    phone, listed = Phone(page), page.locator(".list-row")

    phone.open("quiet")
    page.reload()
    Node(page, quiet).shows("$")
    expect(page.get_by_role("button", name="Next: 3 more for you")).to_be_visible()
    assert_accessible(page)
    for id in (*waiting, waiting[0]):
        page.get_by_role("button", name="more for you").tap()
        Node(page, id).shows("$")
    page.go_back()
    expect(listed).to_have_count(4)
    page.go_forward()
    Node(page, waiting[0]).shows("$")

    page.goto("about:blank")
    page.goto(f"{server.url}/#session={quiet}")
    Node(page, quiet).shows("$")
    page.reload()
    Node(page, quiet).shows("$")
    phone.tap("Back to sessions")
    phone.open("quiet")
    server.api.delete(f"/api/sessions/{quiet}").raise_for_status()
    expect(listed).to_have_count(3)
    page.wait_for_function("() => history.state === null")
    page.go_back()
    assert page.url == "about:blank"


def top_line(phone):
    return int(re.search(r"\d+", phone.rows.first.inner_text())[0])


def test_a_swipe_scrolls_a_long_history_with_momentum_without_moving_the_page(server, open_page):
    id = open_shell(server, title="long", cols=46, rows=20)
    server.type(id, "seq 3000\r")
    page = open_page(server, **TOUCH)
    phone = Phone(page).open("long")
    Node(page, id).shows_line("2999")
    page.evaluate("window.isSamePage = true")
    end = top_line(phone)

    phone.swipe(down=10 * 18 + 9)
    phone.wait_for(lambda: top_line(phone) == end - 10)
    phone.swipe(down=10 * 18, fling=True)
    phone.wait_for(lambda: top_line(phone) < end - 40)

    phone.tap("Scroll to the end")
    phone.wait_for(lambda: top_line(phone) == end)
    expect(phone.button("Scroll to the end")).to_have_count(0)
    assert page.evaluate("[window.isSamePage, scrollY, visualViewport.pageTop]") == [True, 0, 0]
    assert server.screen(id).rstrip().endswith("3000\n$")


def test_a_swipe_is_arrows_or_a_wheel_to_a_full_screen_program(server, open_page):
    program = Program(server, title="full", cols=46, rows=20)
    page = open_page(server, **TOUCH)
    phone = Phone(page).open("full")
    node = program.shown_in(page)

    program.print("\x1b[?1049h\x1b[?1harrows")
    node.shows("arrows")
    phone.swipe(right=-150, down=-40)
    phone.swipe(down=-3 * 18 - 4)
    wait_until(lambda: program.received() == b"\x1bOB" * 3)

    program.print("\x1b[?1000h\x1b[?1006h mouse")
    node.shows("mouse")
    phone.swipe(down=5 * 18)
    page.touchscreen.tap(*node.cell(7, 3, cols=46))
    wait_until(lambda: program.received().endswith(b"m"))
    assert re.fullmatch(rb"(\x1bOB){3}(\x1b\[<64;\d+;\d+M){2}\x1b\[<0;7;3M\x1b\[<0;7;3m", program.received())


def test_a_swipe_scrolls_the_less_pager(server, open_page):
    id = open_shell(server, title="pager", cols=46, rows=20)
    server.type(id, "seq 500 | TERM=xterm less\r")
    server.wait_for_text(id, "19\n:")
    page = open_page(server, **TOUCH)
    phone = Phone(page).open("pager")
    Node(page, id).shows_line("19")
    phone.swipe(down=-10 * 18 - 9)
    server.wait_for_text(id, "29\n:")


def test_with_fit_off_a_wide_terminal_is_zoomed_and_panned_and_never_resized(server, open_page):
    program = Program(server, title="wide", cols=120, rows=30)
    page = open_page(server, **TOUCH)
    phone = Phone(page).open("wide")
    phone.tap("Fit to this screen")
    page.reload()
    phone.wait_for(lambda: size_of(server, program.id) == (120, 30))
    expect(phone.rows).to_have_count(30)
    screen = program.shown_in(page).screen
    whole = box_of(screen)
    assert 360 < whole["x"] + whole["width"] <= PHONE["width"]

    phone.move(((150, 250), (100, 250)), ((250, 250), (300, 250)))
    phone.wait_for(lambda: abs(box_of(screen)["width"] - 2 * whole["width"]) < 2)
    middle = box_of(screen)["x"]
    assert -215 < middle < -175
    phone.swipe(right=-100)
    phone.wait_for(lambda: abs(box_of(screen)["x"] - (middle - 100)) < 4)
    phone.tap("Show the whole width")
    assert box_of(screen) == whole

    began = page.evaluate("Date.now()") / 1000
    for delay in (0, 0.1):
        phone.touch("Start", centre_of(screen), at=began + delay)
        phone.touch("End", at=began + delay + 0.03)
    phone.wait_for(lambda: abs(box_of(screen)["width"] - 120 * 8) < 4)
    assert page.evaluate("visualViewport.scale") == 1
    assert (size_of(server, program.id), program.received()) == ((120, 30), b"")


def test_fit_overrides_the_size_until_the_phone_leaves_and_the_soft_keyboard_changes_nothing(server, open_page):
    id = open_shell(server, title="mine", cols=120, rows=30)
    server.type(id, """sh -c 'trap "echo >> resizes" WINCH; seq 100; while :; do sleep 0.05; done'\r""")
    server.wait_for_text(id, "99\n100")
    page = open_page(server, **TOUCH)
    phone = Phone(page).open("mine")

    def becomes(cols):
        phone.wait_for(lambda: size_of(server, id)[0] == cols)

    becomes(46)
    expect(phone.rows).to_have_count(rows := size_of(server, id)[1])
    expect(phone.rows.last).to_be_in_viewport(ratio=1)
    phone.box.tap()
    page.set_viewport_size(PHONE | {"height": 500})  # Android's keyboard.
    expect(phone.button("Fit to this screen")).to_be_hidden()
    phone.box.fill("one\ntwo\nthree")
    expect(phone.rows.filter(has_text=re.compile("^100"))).to_be_in_viewport(ratio=1)
    page.set_viewport_size(PHONE)
    expect(phone.button("Fit to this screen")).to_be_visible()
    page.evaluate(IOS_KEYBOARD, [480, 120])
    expect(phone.button("Fit to this screen")).to_be_hidden()
    header, box = box_of(page.locator(".session-header")), box_of(phone.box)
    assert (header["y"], box["y"] + box["height"]) == (120, 120 + 480 - 6)
    assert box["height"] > 3 * 22
    phone.box.fill("")
    page.evaluate(IOS_KEYBOARD, [PHONE["height"], 0])
    phone.tap("Conversation", "Terminal")
    assert size_of(server, id) == (46, rows)

    phone.tap("Back to sessions")
    becomes(120)
    wait_until(lambda: (server.home / "resizes").read_text() == "\n\n")
    phone.open("mine")

    page.evaluate("localStorage['termyard.appearance'] = JSON.stringify({theme: 'system', fontSize: 10})")
    page.reload()
    becomes(60)
    page.evaluate(HIDE_TAB, True)
    becomes(120)
    page.evaluate(HIDE_TAB, False)
    becomes(60)
    page.close()
    wait_until(lambda: size_of(server, id) == (120, 30))


def test_in_landscape_the_whole_session_menu_can_be_reached(server, open_page, start_claude):
    start_claude("busy").work()
    phone = Phone(open_page(server, **TOUCH | {"viewport": {"width": 740, "height": 320}})).open("busy")
    phone.tap("Session menu")
    last = phone.page.get_by_role("menuitem").last
    last.scroll_into_view_if_needed()
    expect(last).to_be_in_viewport(ratio=1)
