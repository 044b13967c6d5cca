"""Copying, pasting, OSC 52, and files that are pasted or dropped into a terminal."""

import base64
import shlex
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.e2e.driver import Node, Program, allow_clipboard, open_shell, read_clipboard, write_clipboard
from tests.support.wait import wait_until

#: Takes about a second for ten megabytes, far longer than the browser takes to send them.
SLOW_READER = "import os, time\nwhile True: os.write(1, os.read(0, 4096)); time.sleep(0.0003)"


def osc_52(text, target="c"):
    return f"\x1b]52;{target};{base64.b64encode(text.encode()).decode()}\x07"


def uploaded_file(program, node):
    wait_until(program.received)
    typed = program.input_from(node).decode()
    assert "\r" not in typed
    [path] = shlex.split(typed)
    return Path(path)


@pytest.mark.journey
def test_ctrl_c_copies_a_selection_and_then_interrupts(program, node):
    allow_clipboard(node.page)
    node.page.mouse.dblclick(*node.cell(2, 1))
    node.page.keyboard.press("Control+c")
    assert read_clipboard(node.page) == "ready"
    node.page.keyboard.press("Control+c")
    assert program.input_from(node) == b"\x03"


def test_copying_works_without_the_clipboard_api_as_on_plain_http(node):
    page = node.page
    allow_clipboard(page)
    page.evaluate("window.realClipboard = navigator.clipboard; delete Navigator.prototype.clipboard")
    page.mouse.dblclick(*node.cell(2, 1))
    page.keyboard.press("Control+c")
    assert page.evaluate("realClipboard.readText()") == "ready"


def test_pasted_text_cannot_end_the_bracketed_paste(program, node):
    allow_clipboard(node.page)
    program.print("\x1b[?2004h bracketed")
    node.shows("bracketed")
    write_clipboard(node.page, "one\x1b[201~\ntwo")
    node.page.keyboard.press("Control+v")
    assert program.input_from(node).decode() == "\x1b[200~one␛[201~\rtwo\x1b[201~"


def test_a_ten_megabyte_paste_reaches_a_slow_reader_whole(server, open_page):
    reader = Program(server, reader=shlex.join([sys.executable, "-c", SLOW_READER]))
    shell = open_shell(server)
    page = open_page(server)
    allow_clipboard(page)
    text = "".join(f"{number:09} " for number in range(1_000_000))
    write_clipboard(page, text)
    reader.shown_in(page).focus()

    page.keyboard.press("Control+Shift+V")
    Node(page, shell).run("echo $((6 * 7))")

    Node(page, shell).shows_line("42")
    wait_until(lambda: len(reader.received()) >= len(text), timeout=60)
    assert reader.received() == text.encode()


@pytest.mark.parametrize("target", ["c", ""])
def test_a_program_can_write_the_clipboard_but_not_read_it_and_replay_does_neither(program, node, target):
    page = node.page
    allow_clipboard(page)
    program.print(osc_52("日本", target) + "\x1b]52;c;?\x07")
    wait_until(lambda: read_clipboard(page) == "日本")

    write_clipboard(page, "my own")
    page.reload()
    node.shows("ready")

    assert program.input_from(node) == b""
    assert read_clipboard(page) == "my own"
    expect(page.get_by_role("button", name="Copy")).to_have_count(0)


def test_an_unfocused_terminal_only_offers_to_copy(server, open_page, program):
    page = open_page(server)
    allow_clipboard(page)
    program.shown_in(page)
    write_clipboard(page, "my own")
    program.print(osc_52("theirs"))
    copy = page.get_by_role("button", name="Copy")
    expect(copy).to_be_visible()
    assert read_clipboard(page) == "my own"
    copy.click()
    wait_until(lambda: read_clipboard(page) == "theirs")


def test_a_pasted_image_is_uploaded_and_its_path_typed(program, node):
    allow_clipboard(node.page)
    node.page.evaluate("""async () => {
        const canvas = new OffscreenCanvas(4, 4);
        canvas.getContext("2d").fillRect(0, 0, 2, 2);
        await navigator.clipboard.write([new ClipboardItem({ "image/png": await canvas.convertToBlob() })]);
    }""")
    node.page.keyboard.press("Control+v")
    assert uploaded_file(program, node).read_bytes().startswith(b"\x89PNG")


def drop(node, file):
    devtools = node.page.context.new_cdp_session(node.page)
    x, y = node.cell(30, 6)
    data = {"items": [], "files": [str(file)], "dragOperationsMask": 1}
    for step in ("dragEnter", "dragOver", "drop"):
        devtools.send("Input.dispatchDragEvent", {"type": step, "x": x, "y": y, "data": data})


def test_a_dropped_file_is_uploaded_and_its_path_quoted(program, node, tmp_path):
    file = tmp_path / "it's a log.txt"
    file.write_bytes(bytes(range(256)))
    drop(node, file)
    copy = uploaded_file(program, node)
    assert copy != file
    assert copy.read_bytes() == file.read_bytes()


def test_a_file_that_is_too_large_gets_an_error_message(program, node, tmp_path):
    file = tmp_path / "large"
    file.write_bytes(bytes(33 * 2**20))
    drop(node, file)
    expect(node.page.get_by_role("alert")).to_contain_text("32")
    assert program.input_from(node) == b""
