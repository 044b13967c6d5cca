import time

# A look costs the server a request, so a wait looks less often as it grows long. It ends at most a tenth late.
SHORTEST_PAUSE, LONGEST_PAUSE = 0.01, 0.1


def wait_until(condition, timeout=20, explain=None):
    """Returns the first true value of `condition()`. `explain()` adds to the message when none comes."""
    began = time.monotonic()
    while not (value := condition()):
        if (waited := time.monotonic() - began) > timeout:
            raise AssertionError(f"Waited {timeout} s in vain.\n{explain() if explain else ''}")
        time.sleep(min(max(waited / 10, SHORTEST_PAUSE), LONGEST_PAUSE))
    return value
