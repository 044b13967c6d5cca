"""Measures loading and reconnecting 20 terminals behind a proxy that delays traffic, and at times drops it."""

import random
from contextlib import closing
from statistics import median
from time import perf_counter, sleep

from playwright.sync_api import expect

from tests.benchmarks.canvas import go_to
from tests.support.browser import Tabs, launch_chromium
from tests.support.proxy import Proxy

COLUMNS, ROWS = 5, 4
COLS, LINES, NODE_WIDTH, NODE_HEIGHT = 50, 15, 450, 400
ROUND_TRIP_SECONDS = 0.15
ROUNDS = 5
OUTAGE_SECONDS = 12
HISTORIES = {"a full screen each": LINES, "2,000 lines of log each": 2000}
ALL_SHOW = """([text, count]) => [...document.querySelectorAll(".xterm-rows")]
    .filter((rows) => rows.textContent.includes(text)).length >= count && performance.now() / 1000"""


def measure_bad_link(server):
    ids = [server.open_shell(cols=COLS, rows=LINES)["id"] for _ in range(COLUMNS * ROWS)]
    places = [{"id": id, "x": n % COLUMNS * NODE_WIDTH, "y": n // COLUMNS * NODE_HEIGHT} for n, id in enumerate(ids)]
    server.api.patch("/api/canvas/nodes", json={"nodes": places}).raise_for_status()

    with closing(Proxy()) as proxy, launch_chromium() as browser, closing(Tabs(browser)) as tabs:
        server.stop()
        server.start("--public-url", proxy.url)
        proxy.target_port = server.port
        page = tabs.signed_in(server, bypass_csp=True)
        go_to(page, ids[0], 50)
        _all_show(page, "$", ids)
        sleep(1)  # Until the page has stored where it is looking.
        profile, proxy.round_trip = page.context.storage_state(), ROUND_TRIP_SECONDS
        page.close()

        print(
            f"\n| {len(ids)} terminals, {ROUND_TRIP_SECONDS * 1000:.0f} ms away | Median, s | Worst, s |\n|---|---|---|"
        )
        for history, lines in HISTORIES.items():
            for id in ids:
                server.type(id, f"head -n {lines} log; echo fil''led {lines}\r")
                server.wait_for_text(id, f"filled {lines}")
            pages = (tabs.blank(storage_state=profile, bypass_csp=True) for _ in range(ROUNDS))
            _print([_visit_twice(page, proxy, ids, history) for page in pages])
        page = tabs.blank(storage_state=profile, bypass_csp=True)
        page.goto(proxy.url)
        rng = random.Random(0)
        _print([_outage(page, proxy, server, ids, rng) for _ in range(ROUNDS)])
        assert tabs.errors == []


def _visit_twice(page, proxy, ids, history):
    figures = {}
    for visit in ("first visit", "next visit"):
        page.goto(proxy.url, wait_until="commit")
        figures[f"With {history}, {visit}: one shows"] = _all_show(page, "filled", ids[:1])
        figures[f"With {history}, {visit}: all show"] = _all_show(page, "filled", ids)
        page.goto("about:blank")
        proxy.cut()  # Or the next visit would find its connections open.
    page.context.close()
    return figures


def _outage(page, proxy, server, ids, rng):
    banner, mark = page.get_by_role("status").filter(has_text="Offline"), f"mark{rng.randrange(10**6)}"
    _all_show(page, "$", ids)
    sleep(rng.uniform(1, 4))  # At any phase of the heartbeat.
    proxy.hold()
    dropped_at = perf_counter()
    page.wait_for_function("document.querySelector('.banner.offline')")
    noticed = perf_counter() - dropped_at
    for id in ids:
        server.type(id, f"echo {mark}\r")
    sleep(OUTAGE_SECONDS + rng.uniform(0, 5) - (perf_counter() - dropped_at))
    proxy.release(loses_connections=True)
    returned_at = perf_counter()
    _all_show(page, mark, ids)
    recovered = perf_counter() - returned_at
    expect(banner).to_have_count(0)
    return {"A dead link shows": noticed, "All are current again, once it is back": recovered}


def _all_show(page, text, ids):
    """Waits until the terminals show `text`, and returns the seconds since the page was requested."""
    return page.wait_for_function(ALL_SHOW, arg=[text, len(ids)]).json_value()


def _print(rounds):
    for name in rounds[0]:
        figures = [each[name] for each in rounds]
        print(f"| {name} | {median(figures):.2f} | {max(figures):.2f} |", flush=True)
