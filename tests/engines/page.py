"""Drives the page with Selenium. Every step waits for its target, as Playwright's would."""

import json
import os
from pathlib import Path

from selenium.webdriver import ActionChains

from tests.support.wait import wait_until

WAIT_SECONDS = 60
FIND = """
const matching = (selector, text) => [...document.querySelectorAll(selector)].filter((each) =>
    each.getClientRects().length > 0 && `${each.ariaLabel ?? ""} ${each.textContent}`.includes(text));
"""
# A point counts once it has stayed in place for a frame, and nothing lies over its element.
LOCATE = """
const [selector, text, done] = arguments;
const locate = () => {
    const [element] = matching(selector, text);
    if (!element || element.matches(":disabled, [aria-disabled=true]")) return null;
    const { left, top, width, height } = element.getBoundingClientRect();
    const point = [Math.round(left + width / 2), Math.round(top + height / 2)];
    if (element.contains(document.elementFromPoint(...point))) return point;
    element.scrollIntoView({ block: "nearest" });
    return null;
};
const before = locate();
requestAnimationFrame(() => done(String(before) === String(locate()) ? before : null));
"""
# WebKit's picture is of the last frame that has reached the display.
AFTER_PAINTING = """
const wait = (frames) => (frames ? requestAnimationFrame(() => wait(frames - 1)) : arguments[0]());
wait(4);
"""


class Page:
    def __init__(self, browser, name):
        self.browser = browser
        self.name = name
        self._screenshots = 0

    def evaluate(self, expression, *arguments):
        return self.browser.execute_script(f"{FIND} return {expression}", *arguments)

    def wait_for(self, condition, what=""):
        def explain():
            self.screenshot("failure")
            return f"{what}\nErrors: {self.take_errors()}\n{self.evaluate('document.body.innerText')}"

        return wait_until(condition, WAIT_SECONDS, explain)

    def texts(self, selector, text=""):
        texts = self.evaluate("matching(...arguments).map((each) => each.value ?? each.textContent)", selector, text)
        return [each.replace("\xa0", " ").strip() for each in texts]

    def shows(self, selector, text=""):
        self.wait_for(lambda: self.texts(selector, text), f"No {selector} with {text!r}")

    def lacks(self, selector, text=""):
        self.wait_for(lambda: not self.texts(selector, text), f"Still a {selector} with {text!r}")

    def shows_line(self, text):
        self.wait_for(lambda: text in self.texts(".xterm-rows > div"), f"No terminal has the line {text!r}")

    def has_focus(self, selector):
        """Waits until the element has the focus. A page that has only begun to load has no active element."""
        self.wait_for(lambda: self.evaluate("document.activeElement?.matches(arguments[0])", selector), selector)

    def box(self, selector, text=""):
        self.shows(selector, text)
        return self.evaluate("matching(...arguments)[0].getBoundingClientRect().toJSON()", selector, text)

    def point_at(self, x, y):
        """Returns an action chain that moves the pointer there, for the caller to extend and perform."""
        actions = ActionChains(self.browser, duration=0)
        actions.w3c_actions.pointer_action.move_to_location(round(x), round(y))
        return actions

    def hover(self, selector, text=""):
        def locate():
            return self.browser.execute_async_script(FIND + LOCATE, selector, text)

        return self.point_at(*self.wait_for(locate, f"No {selector} with {text!r} to click"))

    def click(self, selector, text=""):
        self.hover(selector, text).click().perform()

    def type(self, *keys):
        ActionChains(self.browser).send_keys(*keys).perform()

    def press(self, *chord):
        actions = ActionChains(self.browser)
        for key in chord:
            actions.key_down(key)
        for key in reversed(chord):
            actions.key_up(key)
        actions.perform()

    def screenshot(self, step):
        if folder := os.environ.get("SCREENSHOTS"):
            self._screenshots += 1
            Path(folder).mkdir(parents=True, exist_ok=True)
            self.browser.execute_async_script(AFTER_PAINTING)
            self.browser.save_screenshot(Path(folder) / f"{self.name}-{self._screenshots:02}-{step}.png")

    def take_errors(self):
        """Returns the errors that `watch_errors.js` has recorded since the last call."""
        errors = self.browser.execute_script(
            "const { errors } = sessionStorage; delete sessionStorage.errors; return errors ?? '[]'"
        )
        return json.loads(errors)
