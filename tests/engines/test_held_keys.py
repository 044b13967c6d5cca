"""Held keys in Firefox and WebKit, whose replay depends on how a browser copies key events and edits fields."""

import os
import signal
from contextlib import contextmanager

import pytest
from selenium.webdriver import Keys

from tests.support.browser import DESKTOP

pytestmark = pytest.mark.timeout(600)


@contextmanager
def paused(server):
    os.kill(server.process.pid, signal.SIGSTOP)
    try:
        yield
    finally:
        os.kill(server.process.pid, signal.SIGCONT)


def test_a_new_shell_and_a_new_note_get_what_was_typed_for_them(server, open_window):
    page = open_window(DESKTOP)
    page.browser.get(server.sign_in_link())
    page.shows("button", "Shell")
    with paused(server):
        page.click("button", "Shell")
        page.type("echo $((6 * 7))x", Keys.BACKSPACE, Keys.ENTER)
    page.shows_line("42")

    page.press(Keys.CONTROL, Keys.SHIFT, Keys.BACKSPACE)
    with paused(server):
        page.type("none", Keys.ENTER, "twox", Keys.BACKSPACE)
    page.wait_for(lambda: page.texts(".note-editor") == ["one\ntwo"], "The note lacks its text")
