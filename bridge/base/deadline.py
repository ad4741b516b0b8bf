"""Keeps a deadline for each thread's current task, such as answering a webhook.

`within` sets the deadline. Code that is about to block calls `left` to find out how long it may wait.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

CALL_SECONDS = 10  # the time allowed for one call to Google
LANDING_SECONDS = CALL_SECONDS + 30  # how long after its start a call that got no reply may still take effect

# Holds a function that returns the seconds until the current deadline.
_seconds_left: ContextVar[Callable[[], float]] = ContextVar("seconds_left", default=lambda: math.inf)


@contextmanager
def within(seconds: float, clock: Callable[[], float]) -> Iterator[None]:
    """Give the block a deadline that many seconds away, unless it already has an earlier one.

    A thread that is started inside the block has no deadline.
    """
    at = clock() + left(seconds)
    token = _seconds_left.set(lambda: at - clock())
    try:
        yield
    finally:
        _seconds_left.reset(token)


def left(at_most: float = math.inf) -> float:
    """Return the seconds until this thread's deadline, but no more than `at_most` and no less than 0."""
    seconds_left = _seconds_left.get()
    return max(0.0, min(at_most, seconds_left()))
