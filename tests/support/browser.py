"""Launches Chromium with Playwright, and opens pages in it."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

# A made-up name for this machine. Unlike localhost, it is not a secure context over plain HTTP.
REMOTE_NAME = "devbox.test"
# The address bar's pop-ups cost each new profile more processor time than our page. The flag replaces Playwright's own
# list, from which we keep what would change a page's input or address, or call out.
UNWANTED_FEATURES = (
    "WebUIOmniboxPopup,WebUIOmniboxAimPopup,PaintHolding,DestroyProfileOnBrowserClose,HttpsUpgrades,"
    "HttpsFirstBalancedModeAutoEnable,MediaRouter,OptimizationHints,NetworkTimeServiceQuerying,AimEnabled,PreconnectToSearch"
)
FLAGS = [
    f"--disable-features={UNWANTED_FEATURES}",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-proxy-server",
    f"--host-resolver-rules=MAP {REMOTE_NAME} 127.0.0.1",
]
DESKTOP = {"width": 1440, "height": 900}
# Chromium logs each refused request, lost socket and header that plain HTTP ignores. Tests cause those on purpose.
NETWORK_NOTICES = ("Failed to load resource", "WebSocket connection to", "The Cross-Origin-Opener-Policy header")

expect.set_options(timeout=15_000)


def chromium_on_path():
    return next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)


@contextmanager
def launch_chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium_on_path(), args=FLAGS)
        yield browser
        browser.close()


def secret_of(page):
    return page.evaluate("localStorage[`termyard:${document.documentElement.dataset.server}.secret`]")


class Tabs:
    """Opens pages, each in its own browser profile, and records every error that they raise or log."""

    def __init__(self, browser):
        self._browser = browser
        self._contexts = []
        self.errors = []

    def blank(self, **options):
        context = self._browser.new_context(**{"viewport": DESKTOP} | options)
        self._contexts.append(context)
        context.on("weberror", lambda event: self.errors.append(event.error.stack))
        context.on("console", self._record_error)
        return context.new_page()

    def signed_in(self, server, **options):
        page = self.blank(**options)
        page.goto(server.sign_in_link())
        return page

    def close(self):
        for context in self._contexts:
            context.close()

    def _record_error(self, message):
        if message.type == "error" and not message.text.startswith(NETWORK_NOTICES):
            self.errors.append(message.text)
