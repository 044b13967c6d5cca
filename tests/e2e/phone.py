"""Drives an emulated phone in Chromium with real touch events."""

import time

from playwright.sync_api import expect

from tests.e2e.driver import PHONE, box_of
from tests.support.wait import wait_until

TOUCH = {"viewport": PHONE, "has_touch": True, "is_mobile": True}
HIDE_TAB = """isHidden => {
    Object.defineProperty(document, "hidden", {value: isHidden, configurable: true});
    document.dispatchEvent(new Event("visibilitychange"));
}"""
# iOS leaves the window as it is, and reports its keyboard through the visual viewport alone.
IOS_KEYBOARD = """([height, offsetTop]) => {
    for (const [name, value] of Object.entries({height, offsetTop}))
        Object.defineProperty(visualViewport, name, {value, configurable: true});
    visualViewport.dispatchEvent(new Event("resize"));
}"""
TOO_SMALL = """() => [...document.querySelectorAll("button, summary, select, .text-box")]
    .filter((each) => each.checkVisibility({visibilityProperty: true}) && !each.matches(".open, .badge-button"))
    .filter((each) => !each.closest(".about"))
    .filter((each) => Math.min(each.offsetWidth, each.offsetHeight) < 44)
    .map((each) => each.outerHTML)"""


class Phone:
    def __init__(self, page):
        self.page = page
        self.devtools = page.context.new_cdp_session(page)
        self.box = page.get_by_role("textbox", name="Message")
        self.rows = page.locator(".xterm-rows > div")

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def tap(self, *names):
        for name in names:
            self.button(name).tap()

    def open(self, title):
        self.button(title).first.tap()  # A session that needs you is in the inbox too.
        expect(self.page.locator(".xterm-rows")).to_be_visible()
        return self

    def send(self, text):
        self.box.fill(text)
        self.tap("Send")

    def touch(self, kind, *points, at=None):
        fingers = [{"x": x, "y": y, "id": id} for id, (x, y) in enumerate(points)]
        event = {"type": f"touch{kind}", "touchPoints": fingers, "timestamp": at or time.time()}
        self.devtools.send("Input.dispatchTouchEvent", event)

    def move(self, *paths, fling=False, steps=6):
        """Moves one finger along each path, from a point to a point.

        Events carry their times, so load has no effect.
        """
        began = time.time()
        self.touch("Start", *(start for start, _ in paths), at=began)
        for step in range(1, steps + 1):
            share = step / steps
            points = [(x + (to_x - x) * share, y + (to_y - y) * share) for (x, y), (to_x, to_y) in paths]
            self.touch("Move", *points, at=began + step * 0.016)
        self.touch("End", at=began + steps * 0.016 + (0 if fling else 0.2))

    def swipe(self, right=0, down=0, **options):
        terminal = box_of(self.page.locator(".touch-terminal"))
        x, y = terminal["x"] + (terminal["width"] - right) / 2, terminal["y"] + (terminal["height"] - down) / 2
        self.move(((x, y), (x + right, y + down)), **options)

    def wait_for(self, condition):
        """Waits for a condition while Playwright keeps handling events."""
        return wait_until(lambda: self.page.evaluate("true") and condition())

    def assert_touch_friendly(self):
        """Checks that touch targets are 44 pixels or more, and that the page is no wider than the screen.

        A row's title is exempt because the whole row is the target, and so are a header's details, which are only text.
        """
        assert (small := self.page.evaluate(TOO_SMALL)) == [], small
        assert self.page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def size_of(server, id):
    session = server.session(id)
    return session["cols"], session["rows"]
