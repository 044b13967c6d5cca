"""Typing on a phone: the key bar, the text box and photos."""

import shlex
from pathlib import Path

import pytest
from playwright.sync_api import expect

from termyard.transports.templates import STATIC
from tests.e2e.axe import assert_accessible
from tests.e2e.driver import Node, Program, centre_of, open_shell
from tests.e2e.phone import TOUCH, Phone
from tests.support.wait import wait_until

PHOTO = (STATIC / "icons" / "192.png").read_bytes()


def photo(name):
    return {"name": name, "mimeType": "image/png", "buffer": PHOTO}


@pytest.mark.journey
def test_the_key_bar_types_its_keys_and_leaves_the_focus_in_the_text_box(server, open_page):
    program = Program(server, title="keys")
    page = open_page(server, **TOUCH)
    phone = Phone(page).open("keys")
    node = program.shown_in(page)
    expected = b""

    def arrives(keys):
        nonlocal expected
        expected += keys
        wait_until(lambda: program.received() == expected, explain=program.received)

    page.touchscreen.tap(*centre_of(node.screen))
    assert page.evaluate("document.activeElement.tagName") != "TEXTAREA"
    phone.box.tap()
    phone.box.evaluate("box => box.addEventListener('blur', () => window.wasBlurred = true)")
    page.touchscreen.tap(*node.cell(2, 2))
    phone.tap("Esc", "Tab", "Shift+Tab", "Enter", "Ctrl+C", "Backspace", "Up", "Down", "Right", "Left")
    arrives(b"\x1b\t\x1b[Z\r\x03\x7f\x1b[A\x1b[B\x1b[C\x1b[D")
    program.print("\x1b[?1h application")
    node.shows("application")
    phone.tap("Up", "Ctrl", "Left", "Left")
    arrives(b"\x1bOA\x1b[1;5D\x1bOD")

    page.keyboard.type("draft ")
    phone.tap("Ctrl")
    expect(phone.button("Ctrl")).to_have_attribute("aria-pressed", "true")
    # As Android types: a composition, and no key event that names the letter.
    phone.devtools.send("Input.imeSetComposition", {"text": "r", "selectionStart": 1, "selectionEnd": 1})
    arrives(b"\x12")
    page.keyboard.type("r")
    expect(phone.box).to_have_value("draft r")

    phone.touch("Start", centre_of(phone.button("Down")))
    phone.wait_for(lambda: program.received().startswith(expected + b"\x1bOB" * 5))
    phone.touch("End")
    phone.tap("Esc")
    wait_until(lambda: program.received().endswith(b"B\x1b"))
    expected = program.received()
    assert not page.evaluate("window.wasBlurred")
    phone.tap("Conversation", "Terminal", "Tab")
    arrives(b"\t")


def test_a_prompt_is_refused_at_a_dialog_where_an_answer_can_still_be_typed(server, open_page):
    program = Program(server, title="asking")
    server.hook(program.id, {"state": "blocked", "message": "Which one?"})
    page = open_page(server, **TOUCH)
    phone = Phone(page).open("asking")

    phone.send("1")
    expect(page.get_by_role("alert")).to_contain_text("the agent is waiting for an answer")
    expect(phone.box).to_have_value("1")
    assert program.received() == b""
    assert_accessible(page)

    phone.box.fill("for later")
    phone.tap("Raw")
    (line := page.get_by_label("Raw keys")).fill("1")
    phone.tap("Type")
    expect(line).to_have_value("")
    phone.tap("Hide what I type")
    expect(line).to_be_focused()
    expect(line).to_have_attribute("type", "password")
    page.keyboard.type(" s3cret ")
    assert "s3cret" not in page.evaluate("JSON.stringify([localStorage, sessionStorage])")
    phone.assert_touch_friendly()
    phone.tap("Enter")
    expect(line).to_have_value("")
    wait_until(lambda: program.received() == b"1 s3cret \r")
    phone.tap("Raw")
    expect(phone.box).to_have_value("for later")


def test_a_prompt_that_is_blocked_by_a_draft_is_kept_and_can_clear_it(server, open_page, start_claude):
    agent = start_claude("drafting").show_box("half a thought")
    page = open_page(server, **TOUCH)
    phone = Phone(page).open("drafting")

    phone.send("Run the tests")
    expect(page.get_by_role("alert")).to_have_text("Not sent. Claude Code has a draft in its box, “half a thought”.")
    expect(phone.box).to_have_value("Run the tests")
    phone.assert_touch_friendly()
    assert_accessible(page)

    phone.tap("Clear it and send")
    expect(phone.box).to_have_value("")
    assert agent.prompts == ["Run the tests"]


def test_photos_are_uploaded_kept_with_the_draft_and_sent_after_the_text(server, open_page):
    program = Program(server, reader="tee /dev/tty", title="looking")
    page = open_page(server, **TOUCH)
    phone = Phone(page).open("looking")

    def choose(item, *files):
        phone.tap("Attach photos")
        with page.expect_file_chooser() as chooser:
            page.get_by_role("menuitem", name=item).tap()
        chooser.value.set_files(files)
        return chooser.value.element

    held = []
    page.route("**/uploads?*", lambda route: held.append(route))
    assert choose("Take a photo", photo("it's a bug.png")).get_attribute("capture") == "environment"
    phone.box.fill("See")
    expect(page.get_by_role("progressbar", name="Uploading it's a bug.png")).to_be_visible()
    expect(phone.button("Send")).to_be_disabled()
    phone.wait_for(lambda: held)[0].abort()
    expect(page.get_by_role("alert")).to_contain_text("it's a bug.png was not uploaded")
    page.unroute("**/uploads?*")
    phone.tap("Try again")
    choose("Choose photos", photo("wrong.png"), photo("second.png"))
    expect(page.get_by_role("list", name="Attached files").locator("img")).to_have_count(3)
    expect(phone.button("Send")).to_be_enabled()
    phone.tap("Remove wrong.png")

    page.reload()
    expect(page.get_by_role("img", name="second.png")).to_have_js_property("naturalWidth", 128)
    phone.assert_touch_friendly()
    assert_accessible(page)
    phone.tap("Send")
    expect(phone.box).to_have_value("")
    expect(page.get_by_role("list", name="Attached files")).to_have_count(0)
    wait_until(lambda: program.received().endswith(b"\r"))
    text, *paths = shlex.split(program.received().decode())
    assert (text, [Path(path).name for path in paths]) == ("See", ["it's a bug.png", "second.png"])
    assert Path(paths[0]).read_bytes() == PHOTO


def test_enter_runs_a_command_in_a_shell_and_breaks_the_line_for_an_agent(server, open_page, start_claude):
    id = open_shell(server, title="shell")
    start_claude("agent")
    page = open_page(server, **TOUCH)
    phone = Phone(page).open("agent")
    phone.box.press_sequentially("one\ntwo")
    expect(phone.box).to_have_value("one\ntwo")

    page.go_back()
    phone.open("shell")
    expect(phone.box).to_have_attribute("autocapitalize", "none")
    phone.box.press_sequentially("echo $((6 * 7))\n")
    Node(page, id).shows_line("42")
    expect(phone.box).to_have_value("")

    page.go_back()
    phone.open("agent")
    expect(phone.box).to_have_value("one\ntwo")


def test_a_suggestion_that_replaces_a_word_is_sent_once(server, open_page):
    program = Program(server, title="typing")
    phone = Phone(open_page(server, **TOUCH)).open("typing")
    phone.box.tap()
    for text in ("t", "te", "teh"):
        phone.devtools.send("Input.imeSetComposition", {"text": text, "selectionStart": 1, "selectionEnd": 1})
    phone.devtools.send("Input.insertText", {"text": "them"})
    phone.page.keyboard.press("Backspace")
    phone.tap("Send")

    wait_until(lambda: program.received().endswith(b"\r"))
    assert program.received() == b"the\r"
