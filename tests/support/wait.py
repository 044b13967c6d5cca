import time

POLL_SECONDS = 0.02


def wait_until(condition, timeout=20, explain=None):
    """Returns the first true value of `condition()`. `explain()` adds to the message when none comes."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"Waited {timeout} s in vain.\n{explain() if explain else ''}")
        time.sleep(POLL_SECONDS)
    return value
