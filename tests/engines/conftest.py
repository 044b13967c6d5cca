"""Fixtures for the tests that drive the page in Firefox and WebKit."""

import shutil
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest

from termyard.transports.templates import STATIC
from tests.engines.browsers import firefox, webkit
from tests.engines.page import Page
from tests.support.claude_driver import install_claude


@pytest.fixture
def server(stopped_server, installation):
    """A server whose pages record their errors.

    The recorder is added to their first script, since WebKit's driver can't inject one.
    """
    static = installation / "static"
    static.unlink()
    shutil.copytree(STATIC, static)
    early = static / "early.js"
    early.write_text(Path(__file__).with_name("watch_errors.js").read_text() + early.read_text())
    install_claude(stopped_server.start())
    return stopped_server


@pytest.fixture(params=[firefox, webkit], ids=lambda engine: engine.__name__)
def open_window(request, server):
    """`open_window(size)` gives a blank page in a new browser. An error in it fails the test."""
    pages = []
    with ExitStack() as stack:

        def open(size, has_touch=False):
            # Under `tmp_path`, the paths of the browser's sockets would be too long.
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="engine-")))
            browser = stack.enter_context(request.param(folder, size, has_touch))
            pages.append(Page(browser, f"{request.param.__name__}-{size['width']}"))
            return pages[-1]

        yield open
        assert [error for page in pages for error in page.take_errors()] == []
