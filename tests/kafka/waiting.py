"""Waiting for a condition, which is the only way that tests wait."""

import time


def wait_for(condition, what, timeout=120):
    """Return the first true value of `condition()`."""
    deadline = time.monotonic() + timeout
    pause = 0.02
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {timeout} s for {what}")
        time.sleep(pause)
        pause = min(pause * 1.5, 0.25)
    return value
