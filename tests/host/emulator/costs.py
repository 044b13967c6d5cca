"""What an emulator costs in time and memory. Run it to print the figures of the manual:

python -m tests.host.emulator.costs
"""

from functools import partial
from statistics import median
from time import process_time

import psutil

from termyard.host.emulator import SCROLLBACK_LINES
from tests.host.emulator.oracle import new_emulator

SIZE = (120, 40)
READ_BYTES = 64 * 1024
LINE = "\x1b[32m{0:08}\x1b[0m \x1b[1mINFO\x1b[0m compiled src/module_{0}/file_{1}.py in {2} ms, with no warnings\r\n"
PLAIN_LINE = LINE.replace("\x1b[32m", "").replace("\x1b[1m", "").replace("\x1b[0m", "")


def log(lines, template=LINE):
    return "".join(template.format(n, n * 7919 % 10007, n % 997) for n in range(lines)).encode()


def feed(emulator, data):
    for start in range(0, len(data), READ_BYTES):
        emulator.feed(data[start : start + READ_BYTES])
    return emulator


def compress(emulator):
    while not emulator.compress():
        pass
    return emulator


def seconds(action):
    """The median processor time of seven runs."""
    times = []
    for _ in range(7):
        start = process_time()
        action()
        times.append(process_time() - start)
    return median(times)


def megabytes_each(count, create, kept):
    before = psutil.Process().memory_info().rss
    kept += [create() for _ in range(count)]
    return (psutil.Process().memory_info().rss - before) / count / 1e6


def main():
    full, kept = log(2 * SCROLLBACK_LINES), []
    for name, count, create in [
        ("idle", 200, lambda: feed(new_emulator(*SIZE), b"$ ")),
        ("full, compressed", 40, lambda: compress(feed(new_emulator(*SIZE), full))),
        ("full", 20, lambda: feed(new_emulator(*SIZE), full)),
    ]:
        print(f"Memory, {name}: {megabytes_each(count, create, kept):.2f} MB")
    for name, template in {"coloured": LINE, "plain": PLAIN_LINE}.items():
        emulator, data = new_emulator(*SIZE), log(200_000, template)
        print(f"Feed, {name}: {len(data) / 1e6 / seconds(partial(feed, emulator, data)):.0f} MB/s")
        print(f"Snapshot, {name}: {1000 * seconds(emulator.snapshot):.0f} ms, {len(emulator.snapshot()) / 1e6:.1f} MB")
    print(f"Snapshot, one screen: {1000 * seconds(feed(new_emulator(*SIZE), log(SIZE[1])).snapshot):.1f} ms")


if __name__ == "__main__":
    main()
