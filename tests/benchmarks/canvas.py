"""Measures the load that a full canvas puts on the browser's main thread."""

import json
from contextlib import closing, contextmanager
from time import perf_counter, sleep

from playwright.sync_api import expect

from tests.e2e.driver import zoom_to
from tests.support.browser import Tabs, launch_chromium
from tests.support.fakes import install_python

COLUMNS, ROWS, STREAMS = 10, 5, 10
NODE_WIDTH, NODE_HEIGHT = 860, 632
PHASE_SECONDS, IDLE_SECONDS = 8, 15
LONG_TASK_MS = 50
# As an agent does: coloured lines scroll by, above a spinner. Any key starts or stops it.
STREAMER = r"""
import itertools, os, select, tty
tty.setcbreak(0)
is_on = False
for n in itertools.count():
    if n > 30 and select.select([0], [], [], 0.05 if is_on else None)[0]:
        is_on = os.read(0, 1) and not is_on
    line = f"\x1b[32m{n:6}\x1b[0m \x1b[1msrc/module_{n % 97}.py\x1b[0m: \x1b[36mchecked\x1b[0m {n * 7919 % 1000} names"
    os.write(1, f"\r\x1b[K{line} and found nothing to edit\n\x1b[33m{'|/-+'[n % 4]} Working\x1b[0m".encode())
"""


def measure_canvas(server):
    install_python(server, "streamer", STREAMER)
    server.configure("[agents.streamer]")
    # The streams lie together in the first columns, so that at 50% all of them are on screen at once.
    places = sorted(((x, y) for x in range(COLUMNS) for y in range(ROWS)), key=lambda place: (max(place), place))
    shell = server.open_shell()["id"]
    others = [server.open("streamer")["id"] for _ in places[1:]]
    spots = zip([shell, *others], places, strict=True)
    patches = [{"id": id, "x": x * NODE_WIDTH, "y": y * NODE_HEIGHT} for id, (x, y) in spots]
    server.api.patch("/api/canvas/nodes", json={"nodes": patches}).raise_for_status()
    for id in others:
        server.wait_for_text(id, "Working")

    def toggle_streams():
        for id in others[:STREAMS]:
            server.type(id, " ")

    print(f"\n| {len(places)} nodes | Longest task, ms | Of that on the CPU | Over {LONG_TASK_MS} ms | Thread busy |")
    print("|---|---|---|---|---|")
    with launch_chromium() as browser, closing(Tabs(browser)) as tabs:
        page = tabs.signed_in(server)
        toggle_streams()
        for percent in (100, 50, 25):
            go_to(page, shell, percent)
            if percent >= 50:
                with _traced(browser, page, f"Typing at {percent}%"):
                    page.keyboard.type("the quick brown fox " * 4, delay=PHASE_SECONDS * 1000 / 80)
            with _traced(browser, page, f"Panning at {percent}%"):
                _pan(page)
        toggle_streams()
        go_to(page, shell, 50)
        with _traced(browser, page, "Idle at 50%, with the streams stopped"):
            sleep(IDLE_SECONDS)
        assert tabs.errors == []


def go_to(page, session, percent):
    page.locator(".session-row .open").first.click()
    expect(terminal := page.locator(f'[data-session-id="{session}"] textarea')).to_be_focused()
    zoom_to(page, percent)
    # Brings the first node to the top left corner.
    node = page.locator(f'[data-session-id="{session}"]').bounding_box()
    pane = page.locator(".canvas").bounding_box()
    _point_at_canvas(page)
    page.mouse.wheel(node["x"] - pane["x"] - 24, node["y"] - pane["y"] - 24)
    if percent >= 50:
        terminal.focus()
    sleep(2)


def _point_at_canvas(page):
    page.evaluate("document.activeElement.blur()")  # The wheel would scroll a terminal that has the keyboard.
    page.mouse.move(900, 500)


def _pan(page):
    """Pans back and forth at 1,200 pixels a second, so that terminals keep entering and leaving the screen."""
    _point_at_canvas(page)
    start, offset = perf_counter(), 0
    while (seconds := perf_counter() - start) < PHASE_SECONDS:
        wanted = 1200 * (2 - abs(seconds % 4 - 2))
        page.mouse.wheel(wanted - offset, (wanted - offset) / 4)
        offset = wanted
        sleep(1 / 120)


@contextmanager
def _traced(browser, page, label):
    browser.start_tracing(page=page, categories=["disabled-by-default-devtools.timeline", "__metadata"])
    start = perf_counter()
    yield
    seconds = perf_counter() - start
    events = json.loads(browser.stop_tracing())["traceEvents"]
    threads = {(each["pid"], each["tid"]) for each in events if each.get("args", {}).get("name") == "CrRendererMain"}
    tasks = [each for each in events if each["name"] == "RunTask" and (each["pid"], each["tid"]) in threads]
    tasks = [task for task in tasks if "dur" in task]
    longest = max(tasks, key=lambda task: task["dur"])
    long_count = sum(task["dur"] > LONG_TASK_MS * 1000 for task in tasks)
    busy = sum(task["dur"] for task in tasks) / 1e6 / seconds
    figures = f"{longest['dur'] / 1000:.0f} | {longest.get('tdur', 0) / 1000:.0f} | {long_count} | {busy:.1%}"
    print(f"| {label} | {figures} |", flush=True)
