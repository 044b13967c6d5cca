import pytest
from playwright.sync_api import expect

from tests.e2e.driver import Program, box_of, zoom_to

KEYS = {
    "Escape": b"\x1b",
    "Tab": b"\t",
    "Shift+Tab": b"\x1b[Z",
    "Backspace": b"\x7f",
    "Space": b" ",
    "ArrowUp": b"\x1b[A",
    "Control+a": b"\x01",
    "Control+c": b"\x03",
    "Control+f": b"\x06",
    "Control+r": b"\x12",
    "Alt+b": b"\x1bb",
    "Shift+Enter": b"\r",
    "Alt+Shift+W": b"\x17",
    "Alt+Shift+T": b"\x14",
    "Alt+Shift+N": b"\x0e",
    "Alt+Shift+V": b"\x16",
}


def test_keys_reach_the_program_and_the_terminal_keeps_the_keyboard(program, node):
    for key in KEYS:
        node.page.keyboard.press(key)
    expect(node.input).to_be_focused()
    assert program.input_from(node) == b"".join(KEYS.values())


def test_shift_enter_sends_an_agents_newline_and_nothing_else(server, open_page):
    server.install("claude", "#!/bin/sh\nPS1='$ ' exec /bin/sh\n")
    agent = Program(server, agent="claude")
    node = agent.shown_in(open_page(server))
    node.focus()
    node.page.keyboard.press("Shift+Enter")
    assert agent.input_from(node) == b"\x1b\r"


@pytest.mark.parametrize("percent", [50, 200])
def test_composed_text_shows_at_the_caret_and_arrives_once(program, node, percent):
    program.print("\x1b[10;40H>")
    node.shows(">")
    zoom_to(node.page, percent)
    node.focus()
    devtools = node.page.context.new_cdp_session(node.page)

    for text in ("に", "にほ", "日本"):
        devtools.send("Input.imeSetComposition", {"text": text, "selectionStart": len(text), "selectionEnd": len(text)})
    preview = node.element.locator(".composition-view")
    expect(preview).to_have_text("日本")
    x, y = node.cell(41, 10)
    caret = (x - 4 * percent / 100, y - 9 * percent / 100)
    for box in (box_of(preview), box_of(node.input)):
        assert (box["x"], box["y"]) == pytest.approx(caret, abs=1)
    # The Enter that confirms is the input method's, and has the key code 229.
    devtools.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": "Enter", "windowsVirtualKeyCode": 229})
    devtools.send("Input.insertText", {"text": "日本"})

    assert program.input_from(node) == "日本".encode()
