"""Measures the terminal stream. Each benchmark takes a fresh viewer, and returns its figures by name."""

import random
from statistics import median, quantiles
from time import perf_counter, sleep

from tests.benchmarks.viewers import PROMPT

LOG_BYTES = 50_000_000
KEYS = 200
KEY_GAP_SECONDS = 0.01
SLOW_BYTES_PER_SECOND = 1_000_000
FLOOD = b"while cat log; do :; done\r"


def coloured_log():
    """Lines of about 100 bytes with four changes of style each, as a build or a server prints them."""
    rng = random.Random(0)
    words = ["request", "cache", "compiled", "module", "handler", "retry", "GET", "/api/items", "ok", "worker", "42ms"]
    levels = [(32, "INFO"), (33, "WARN"), (31, "ERROR"), (36, "DEBUG")]

    def line(number):
        (colour, level), text = rng.choice(levels), " ".join(rng.choices(words, k=8))
        return f"\x1b[2m12:00:{number % 60:02}.{number % 1000:03}\x1b[0m \x1b[1;{colour}m{level}\x1b[0m {text}\n"

    block = "".join(map(line, range(10_000))).encode()
    return block * (LOG_BYTES // len(block))


def echo(viewer, log):
    return {"echo_p50": median(_echo_times(viewer, _echoing_terminal(viewer))) * 1000}


def throughput(viewer, log):
    terminal = viewer.shell()
    terminal.kept, terminal.tail = [], b""
    started = perf_counter()
    terminal.type(b"cat log\r")
    viewer.client.read_until(terminal, PROMPT)
    seconds = perf_counter() - started
    assert log.replace(b"\n", b"\r\n") in b"".join(terminal.kept), "Not every byte was delivered."
    return {"throughput": len(log) / seconds / 1e6}


def echo_beside_log(viewer, log):
    p95, rate = _echo_beside(viewer, FLOOD)
    return {"echo_beside_log": p95, "log_while_typing": rate}


def echo_beside_yes(viewer, log):
    p95, rate = _echo_beside(viewer, b"yes\r")
    return {"echo_beside_yes": p95, "yes_while_typing": rate}


def interrupt(viewer, log):
    terminal = viewer.shell()
    terminal.type(FLOOD)
    started, read = perf_counter(), 0

    def read_slowly():
        nonlocal read
        read += viewer.client.read(limit=8192)
        sleep(max(0, started + read / SLOW_BYTES_PER_SECOND - perf_counter()))

    while perf_counter() - started < 2:
        read_slowly()
    pressed = perf_counter()
    terminal.type(b"\x03")
    while not terminal.tail.endswith(PROMPT):
        read_slowly()
    return {"interrupt": (perf_counter() - pressed) * 1000}


def _echo_beside(viewer, flood):
    terminal, flooding = _echoing_terminal(viewer), viewer.shell()
    flooding.type(flood)
    _read_for(viewer, 0.5)
    started, before = perf_counter(), flooding.received
    times = _echo_times(viewer, terminal)
    return quantiles(times, n=20)[-1] * 1000, (flooding.received - before) / (perf_counter() - started) / 1e6


def _echoing_terminal(viewer):
    """The echo comes from a program, as it does in an agent or a shell, and not from the kernel."""
    terminal = viewer.shell()
    terminal.type(b"stty raw -echo; printf r''eady; cat\r")
    viewer.client.read_until(terminal, b"ready")
    return terminal


def _echo_times(viewer, terminal):
    times = []
    for number in range(KEYS):
        _read_for(viewer, KEY_GAP_SECONDS)
        key = b"ab"[number % 2 : number % 2 + 1]
        pressed = perf_counter()
        terminal.type(key)
        viewer.client.read_until(terminal, key)
        times.append(perf_counter() - pressed)
    return times


def _read_for(viewer, seconds):
    end = perf_counter() + seconds
    while (left := end - perf_counter()) > 0:
        viewer.client.read(timeout=left)
