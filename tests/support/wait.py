"""Polls until a condition holds."""

import os
import time

# Each poll costs the server a request, so with several workers a wait polls less often as it grows long.
# Benchmarks and the status matrix are timed in one process, which polls at a fixed rate.
SHORTEST_PAUSE, LONGEST_PAUSE = (0.01, 0.1) if "PYTEST_XDIST_WORKER" in os.environ else (0.02, 0.02)


def wait_until(condition, timeout=20, explain=None):
    """Returns the first true value of `condition()`. `explain()` adds to the message when none comes."""
    began = time.monotonic()
    while not (value := condition()):
        if (waited := time.monotonic() - began) > timeout:
            raise AssertionError(f"Timed out after {timeout} s.\n{explain() if explain else ''}")
        time.sleep(min(max(waited / 10, SHORTEST_PAUSE), LONGEST_PAUSE))
    return value
