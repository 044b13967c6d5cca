"""Where keys go after finding, dragging and panning, and what a Mac's keys do."""

import pytest
from playwright.sync_api import expect

from tests.e2e.axe import assert_accessible
from tests.e2e.driver import Program, add_note, box_of, centre_of, drag, frame_of, open_settings
from tests.support.wait import wait_until

#: Each of n, p and the space is a shortcut on the canvas.
TYPED = "npm run dev"
MAC_KEYS = {
    "Alt+ArrowLeft": b"\x1bb",
    "Alt+ArrowRight": b"\x1bf",
    "Alt+Backspace": b"\x1b\x7f",
    "Alt+Delete": b"\x1bd",
    "Meta+ArrowLeft": b"\x01",
    "Meta+ArrowRight": b"\x05",
    "Meta+Backspace": b"\x15",
    "Meta+Delete": b"\x0b",
}


def assert_typing_reaches(program, node):
    expect(node.input).to_be_focused()
    node.page.keyboard.type(TYPED)
    wait_until(lambda: program.received() == TYPED.encode())


def drag_by(page, start, x, y):
    drag(page, start, (start[0] + x, start[1] + y))


def pan_away_and_back(node):
    node.page.mouse.move(400, 100)
    node.page.mouse.wheel(0, 3000)
    expect(node.screen).to_have_count(0)
    node.page.mouse.wheel(0, -3000)


MOVES = {
    "resize": lambda node: drag_by(node.page, centre_of(node.element.locator(".handle.bottom.right")), 80, 90),
    "drag": lambda node: drag_by(node.page, centre_of(node.element.get_by_role("heading")), 90, 70),
    "pan": lambda node: drag_by(node.page, (400, 100), 50, 50),
    "zoom button": lambda node: node.page.get_by_role("button", name="Zoom out").click(),
    "pan away and back": pan_away_and_back,
}


@pytest.mark.parametrize("move", MOVES)
def test_a_terminal_keeps_the_keyboard(program, node, move):
    MOVES[move](node)
    assert_typing_reaches(program, node)


def test_typing_after_the_session_menu_has_closed_reaches_the_terminal(program, node):
    menu = node.element.get_by_role("button", name="Session menu")
    menu.click()
    node.page.get_by_role("menu").press("Escape")
    expect(menu).to_be_focused()
    node.page.keyboard.type(TYPED)
    wait_until(lambda: program.received() == TYPED.encode())


def test_ctrl_z_undoes_a_drag_only_until_something_else_is_typed(program, node):
    start = node.position()
    MOVES["drag"](node)
    node.page.keyboard.press("Control+z")
    wait_until(lambda: node.position() == start)
    for key in ("a", "Control+z"):
        node.page.keyboard.press(key)
    assert program.input_from(node) == b"a\x1a"


def test_find_focuses_a_bar_that_is_already_open(program, node):
    page, field = node.page, node.page.get_by_role("textbox", name="Find in terminal")
    for text in ("rea", "reboot"):
        node.focus()
        page.keyboard.press("Control+Shift+F")
        page.keyboard.type(f"{text}\n")
        expect(field).to_have_value(text)
    assert program.input_from(node) == b""


def test_a_find_bar_that_comes_back_into_view_takes_no_keys(server, program, node):
    page = node.page
    page.keyboard.press("Control+Shift+F")
    page.keyboard.type("ready")
    second = Program(server)
    other = second.shown_in(page)
    page.keyboard.press("Control+Shift+Period")
    page.keyboard.press("Control+Shift+X")
    expect(node.screen).to_have_count(0)
    page.keyboard.press("Control+Shift+X")
    page.get_by_role("button", name="Fit all").click()
    expect(page.get_by_role("textbox", name="Find in terminal")).to_have_value("ready")
    assert_typing_reaches(second, other)


@pytest.fixture
def mac(server, tabs):
    page = tabs.blank()
    page.add_init_script("Object.defineProperty(navigator, 'platform', { value: 'MacIntel' })")
    page.goto(server.sign_in_link())
    return page


def test_a_macs_editing_keys_edit_the_line_and_backspace_closes_a_node(server, program, mac):
    node = program.shown_in(mac)
    node.focus()
    for key in MAC_KEYS:
        mac.keyboard.press(key)
    assert program.input_from(node) == b"".join(MAC_KEYS.values())

    note = frame_of(mac, add_note(server, "old"))
    note.press("Backspace")
    expect(note).to_have_count(0)


def test_option_types_signs_until_it_is_set_to_be_meta(program, mac):
    node = program.shown_in(mac)
    devtools = mac.context.new_cdp_session(mac)

    def press_option_b():
        node.focus()
        key = {"key": "∫", "code": "KeyB", "windowsVirtualKeyCode": 66, "modifiers": 1}
        devtools.send("Input.dispatchKeyEvent", {"type": "keyDown", "text": "∫", **key})
        devtools.send("Input.dispatchKeyEvent", {"type": "keyUp", **key})

    press_option_b()
    open_settings(mac, "Appearance").get_by_role("checkbox", name="Option as Meta").check()
    assert_accessible(mac)
    mac.keyboard.press("Escape")
    press_option_b()
    wait_until(lambda: program.received().endswith(b"b"))
    mac.reload()
    press_option_b()
    assert program.input_from(node) == "∫\x1bb\x1bb".encode()


def test_zoomed_out_no_handle_covers_a_link_dot_or_a_groups_name(server, open_page):
    left, right = (server.open("shell")["id"] for _ in range(2))
    body = {"kind": "group", "title": "Backend", "around": [left, right]}
    server.api.post("/api/canvas/nodes", json=body).raise_for_status()
    page = open_page(server)
    expect(frame_of(page, left)).to_be_visible()
    while not page.locator("[data-detail=card]").count():
        page.get_by_role("button", name="Zoom out").click()
    expect(page.locator("[data-detail=card]")).to_have_count(3)

    frame_of(page, left).hover()
    dot, name = (
        box_of(frame_of(page, left).locator(".link-handle")),
        box_of(page.get_by_role("heading", name="Backend")),
    )
    class_at = "([x, y]) => document.elementFromPoint(x, y).classList[0]"
    for share in (0.3, 0.5, 0.7):
        assert page.evaluate(class_at, [dot["x"] + share * dot["width"], dot["y"] + dot["height"] / 2]) == "link-handle"
        assert page.evaluate(class_at, [name["x"] + 20, name["y"] + share * name["height"]]) == "title"
