"""Chromium, driven by Playwright."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
DESKTOP = {"width": 1440, "height": 900}
# Chromium itself logs each refused request and lost socket. Tests cause those on purpose.
NETWORK_NOTICES = ("Failed to load resource", "WebSocket connection to")

expect.set_options(timeout=15_000)


@contextmanager
def launch_chromium():
    on_path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=on_path, args=FLAGS)
        yield browser
        browser.close()


class Tabs:
    """Opens pages, each in a browser profile of its own, and notes every error that they raise or log."""

    def __init__(self, browser):
        self._browser = browser
        self._contexts = []
        self.errors = []

    def blank(self, **options):
        context = self._browser.new_context(**{"viewport": DESKTOP} | options)
        self._contexts.append(context)
        context.on("weberror", lambda event: self.errors.append(event.error.stack))
        context.on("console", self._note)
        return context.new_page()

    def signed_in(self, server, **options):
        page = self.blank(**options)
        page.goto(server.link())
        return page

    def close(self):
        for context in self._contexts:
            context.close()

    def _note(self, message):
        if message.type == "error" and not message.text.startswith(NETWORK_NOTICES):
            self.errors.append(message.text)
