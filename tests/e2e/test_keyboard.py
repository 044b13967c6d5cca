"""Keyboard input: keys that reach a terminal, input methods, shortcuts and focus."""

import pytest
from playwright.sync_api import expect

from tests.e2e.axe import assert_accessible
from tests.e2e.driver import Node, Program, add_note, box_of, frame_of, only_node, row_of, zoom_to
from tests.e2e.palette import run_command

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


@pytest.mark.journey
def test_keys_reach_the_program_and_the_terminal_keeps_the_focus(program, node):
    for key in KEYS:
        node.page.keyboard.press(key)
    expect(node.input).to_be_focused()
    assert program.input_from(node) == b"".join(KEYS.values())


def test_shift_enter_sends_an_agents_newline_and_nothing_else(server, open_page):
    server.install("claude", "#!/bin/sh\nPS1='$ ' exec /bin/sh\n")
    agent = Program(server, agent="claude")
    node = agent.shown_in(open_page(server))
    node.focus()
    expect(node.element.locator(".agent-icon")).to_have_attribute("title", "Claude Code")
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


def test_shortcuts_switch_sessions_and_open_the_help_and_never_reach_a_program(server, program, node):
    page, second = node.page, Program(server)
    other = Node(page, second.id)
    expect(other.element).to_be_attached()
    for chord, there in (("Period", other), ("Period", node), ("Comma", other)):
        page.keyboard.press(f"Control+Shift+{chord}")
        expect(there.input).to_be_focused()

    page.keyboard.press("Control+Shift+Slash")
    shortcuts = page.get_by_role("dialog", name="Keyboard shortcuts")
    expect(shortcuts.get_by_role("region", name="Anywhere")).to_contain_text("Next sessionCtrl+Shift+.")
    assert_accessible(page)
    for key in ("Control+Shift+Period", "Escape"):  # A dialog has every key.
        page.keyboard.press(key)
    expect(other.input).to_be_focused()

    for key in ("Shift+Slash", "Control+Shift+E", "Shift+Slash"):
        page.keyboard.press(key)
    expect(shortcuts).to_be_visible()
    page.keyboard.press("Escape")
    assert (second.input_from(other), program.received()) == (b"?", b"")


def test_a_whole_task_needs_no_mouse(server, open_page, start_claude):
    page = open_page(server)
    press, write = page.keyboard.press, page.keyboard.type
    expect(page.get_by_role("button", name="Shell")).to_be_visible()
    run_command(page, "Start Shell")
    shell = only_node(page)
    expect(shell.input).to_be_focused()
    write("echo $((6 * 7))\n")
    shell.shows("42")

    run_command(page, "Rename")
    expect(page.get_by_role("textbox", name="Title")).to_be_focused()
    write("sums\n")
    expect(row_of(page, "sums")).to_be_visible()
    expect(shell.input).to_be_focused()

    claude = start_claude("asking").work().ask("Bash", command="make")
    allow = row_of(page, "asking").get_by_role("button", name="Allow")
    expect(allow).to_be_visible()
    press("Control+Shift+Space")
    expect(Node(page, claude.id).input).to_be_focused()
    for key in ("Control+Shift+E", "Tab", "Tab"):
        press(key)
    expect(allow).to_be_focused()
    expect(allow).to_be_enabled()
    press("Enter")
    claude.wait_for_state("working")

    run_command(page, "Settings: Appearance")
    expect(page.get_by_role("tab", name="Appearance")).to_be_focused()
    for key in ("Tab", "Tab", "ArrowRight"):
        press(key)
    expect(page.get_by_role("radio", name="Dark")).to_be_checked()
    press("Escape")
    expect(page.get_by_role("dialog")).to_be_hidden()

    run_command(page, "Close")
    expect(page.get_by_role("button", name="Keep it")).to_be_focused()
    for key in ("Tab", "Enter"):
        press(key)
    expect(row_of(page, "asking")).to_have_count(0)

    press("Control+Shift+Enter")
    expect(page.get_by_role("dialog", name="New session").get_by_label("Prompt")).to_be_focused()
    press("Enter")
    expect(page.locator(".session-row")).to_have_count(2)
    expect(page.locator(".xterm-helper-textarea:focus")).to_be_attached()


def test_focus_moves_on_when_a_key_removes_the_focused_element(server, open_page, start_claude):
    (server.home / "shop").mkdir(exist_ok=True)
    shop = server.api.post("/api/projects", json={"folder": "~/shop"}).json()["id"]
    claude = start_claude("asking", cols=60).work().ask("Bash", command="make")
    here, there = add_note(server, "here"), add_note(server, "there", project=shop)
    page = open_page(server)

    allow = row_of(page, "asking").get_by_role("button", name="Allow")
    expect(allow).to_be_enabled()
    allow.press("Enter")
    expect(row_of(page, "asking").get_by_role("button", name="asking", exact=True)).to_be_focused()

    frame_of(page, here).press("Delete")
    expect(frame_of(page, claude.id)).to_be_focused()
    page.keyboard.press("]")
    expect(frame_of(page, there)).to_be_focused()
