import os
import time

# Each look costs the server a request, so among several workers a wait looks less often as it grows long.
# Benchmarks and the status matrix take their times in one process, where it looks at a steady pace.
SHORTEST_PAUSE, LONGEST_PAUSE = (0.01, 0.1) if "PYTEST_XDIST_WORKER" in os.environ else (0.02, 0.02)


def wait_until(condition, timeout=20, explain=None):
    """Returns the first true value of `condition()`. `explain()` adds to the message when none comes."""
    began = time.monotonic()
    while not (value := condition()):
        if (waited := time.monotonic() - began) > timeout:
            raise AssertionError(f"Waited {timeout} s in vain.\n{explain() if explain else ''}")
        time.sleep(min(max(waited / 10, SHORTEST_PAUSE), LONGEST_PAUSE))
    return value
