"""Measures the time from a key in Chromium to a changed screen, inside the page."""

import random
from statistics import median

from playwright.sync_api import expect

KEYS = 60

WATCH = """() => {
  const rows = document.querySelector(".xterm-rows");
  let pressed = null, before = "";
  window.times = [];
  addEventListener("keydown", (event) => ([pressed, before] = [event.timeStamp, rows.textContent]), true);
  new MutationObserver(() => {
    if (pressed === null || rows.textContent.trim() === before.trim()) return;
    times.push(performance.now() - pressed);
    pressed = null;
  }).observe(rows, { childList: true, subtree: true, characterData: true });
}"""


def key_to_screen(page):
    expect(page.locator(".xterm-rows")).to_contain_text("$")
    page.locator(".xterm").click()
    page.evaluate(WATCH)
    rng = random.Random(0)
    for _ in range(KEYS):
        page.wait_for_timeout(rng.uniform(60, 100))  # At every phase of the frame clock.
        page.keyboard.press("x")
    page.wait_for_timeout(200)
    times = page.evaluate("times")
    assert len(times) > KEYS * 0.9, "Keys were lost."
    page.close()
    return {"key_to_screen": median(times)}
